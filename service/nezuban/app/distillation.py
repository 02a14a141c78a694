"""What engines do for a resident after its night."""

from nezuban.app.engines import distiller, summariser
from nezuban.config.model import Config
from nezuban.errors import NezubanError
from nezuban_memory.distillation.lock import RunningError
from nezuban_memory.distillation.run import Distilled
from nezuban_memory.distillation.summaries import Summarised
from nezuban_memory.engines.protocol import EngineError
from nezuban_memory.folder import MemoryFolder


def after_rollover(config: Config, folder: MemoryFolder) -> Distilled:
    """Distil, then summarise. A failure of one does not keep the other from running."""
    distilled = Distilled()
    faults = []
    try:
        if config.engines_for(folder.name, "distill"):
            try:
                distilled = distiller(config, folder).run(least=config.distill.least_chunks)
            except EngineError as error:
                faults.append(str(error))
        if config.engines_for(folder.name, "summaries"):
            try:
                check_summaries(summariser(config, folder).run())
            except RunningError:
                raise
            except NezubanError as error:
                faults.append(str(error))
    except RunningError:
        pass  # the other run does this work
    if faults:
        raise NezubanError(" ".join(dict.fromkeys(faults)))
    return distilled


def check_summaries(summarised: Summarised) -> None:
    if summarised.failed:
        raise NezubanError(f"no summary of {', '.join(summarised.failed)}: {summarised.error}")
