"""Generated talk between a programmer and a coding agent, in English or Japanese.

Two turns in five ask for one or two of the caller's chores, and the reply repeats their words.
The rest is work on parts of a made-up product. Replies quote sentences from the docstrings of
Python's standard library, which gives the talk a long tail of English words.
"""

import ast
import itertools
import random
import re
import sysconfig
from functools import cache
from pathlib import Path

_CHORE_SHARE = 0.4
_WORDS = {
    "en": {
        "area": "invoice,checkout,login,search,billing,upload,calendar,inventory,shipping,coupon,"
        "newsletter,refund,avatar,payroll,warehouse,subscription,tax,forum,catalogue,loyalty,"
        "booking,survey,ticket,playlist,translation,audit,wishlist,auction,recipe,timesheet",
        "part": "page,handler,worker,table,queue,form,client,parser,cache,endpoint,job,schema,"
        "exporter,webhook,dashboard,scheduler,validator,index,template,migration",
        "fault": "times out under load,returns an empty list,leaks file handles,logs a warning,"
        "drops the last row,fails on long lines,crashes at startup,shows the wrong date,"
        "sorts the keys wrongly,breaks the build,hangs after a restart,counts things twice",
        "tool": "Redis,Postgres,SQLite,Kafka,Celery,Nginx,Docker,Terraform,GraphQL,Parquet,"
        "Stripe,Sentry,Vite,Playwright,Grafana,RabbitMQ,DuckDB,Caddy,Pydantic,Tailwind",
    },
    "ja": {
        "area": "請求書,決済,ログイン,検索,課金,アップロード,カレンダー,在庫,配送,クーポン,"
        "メルマガ,返金,アバター,給与,倉庫,定期購入,消費税,掲示板,カタログ,会員,"
        "予約,アンケート,チケット,再生リスト,翻訳,監査,お気に入り,入札,献立,勤怠",
        "part": "画面,ハンドラ,ワーカー,テーブル,キュー,フォーム,クライアント,パーサー,キャッシュ,"
        "エンドポイント,ジョブ,スキーマ,集計,通知,ダッシュボード,バッチ,入力検証,索引,雛形,移行処理",
        "fault": "高負荷でタイムアウトする,空のリストを返す,メモリを使い続ける,警告を出力する,"
        "最後の行を落とす,長い行で失敗する,起動時に落ちる,違う日付を表示する,"
        "キーの順番を間違える,ビルドを壊す,再起動の後に止まる,件数を二重に数える",
        "tool": "Redis,Postgres,SQLite,Kafka,Celery,Nginx,Docker,Terraform,GraphQL,Parquet,"
        "Stripe,Sentry,Vite,Playwright,Grafana,RabbitMQ,DuckDB,Caddy,Pydantic,Tailwind",
    },
}
_ASKS = {
    "en": [
        "The {area} {part} {fault}. Can you find out why?",
        "Let's move the {area} {part} to {tool}, and keep the old one until Friday.",
        "Add a {part} for {area}. It should work like the one in {name}.py.",
        "A customer says that the {area} {part} {fault} since version 2.{number}.",
        "Would {tool} be simpler for the {area} {part}? Don't change anything yet.",
    ],
    "ja": [
        "{area}の{part}が{fault}。原因を調べてくれる？",
        "{area}の{part}を{tool}に移そう。古い方は金曜まで残しておいて。",
        "{area}用の{part}を追加して。{name}.pyと同じ動作にしたい。",
        "バージョン2.{number}から{area}の{part}が{fault}と顧客から連絡があった。",
        "{area}の{part}は{tool}の方が簡単かな？まだ何も変更しないで。",
    ],
}
_FINDINGS = {
    "en": [
        "The {area} {part} {fault} because {name}() is called before {tool} is ready.",
        "I changed {name}.py so that the {area} {part} goes through {tool}.",
        "The cause is in {name}, at line {number}; the {part} itself is fine.",
    ],
    "ja": [
        "{tool}の準備前に{name}()が呼ばれるため、{area}の{part}が{fault}ようです。",
        "{area}の{part}が{tool}を経由するように{name}.pyを変更しました。",
        "原因は{name}の{number}行目で、{part}自体には問題ありません。",
    ],
}
_REPORTS = {
    "en": [
        "I ran the tests again: {number} passed, and the suite took a minute.",
        "One test is still failing with an import error, so I fixed it and reran it.",
        "Lint and the type check are clean, with no warnings left.",
        "I committed the change with a short message and pushed the branch.",
        "The diff touches {name}.py, the README and the changelog.",
        "I removed an unused variable, renamed a helper and wrapped two long lines.",
        "The build is green in CI, and coverage went up a little.",
        "I restarted the dev server, and the logs show nothing unusual.",
        "After the rebase there was one conflict in the lock file, which I resolved.",
        "I deleted the temporary files and the debug output. Shall I open a pull request?",
    ],
    "ja": [
        "テストを再実行しました。{number}件成功し、全体で一分ほどかかりました。",
        "importのエラーで一件失敗していたので、修正してもう一度実行しました。",
        "lintと型チェックは問題なく、警告も残っていません。",
        "短いメッセージで変更をコミットし、ブランチをプッシュしました。",
        "差分は{name}.pyとREADME、変更履歴です。",
        "未使用の変数を削除し、ヘルパーの名前を変え、長い行を折り返しました。",
        "CIのビルドは成功し、カバレッジも少し上がりました。",
        "開発サーバーを再起動しました。ログに異常はありません。",
        "リベースでロックファイルにコンフリクトが出たので解消しました。",
        "一時ファイルとデバッグ出力を削除しました。プルリクを作成しますか？",
    ],
}
_THEN = {"en": ", and then ", "ja": "。それから"}
_ECHO = {"en": 'Done: "{}".', "ja": "「{}」の件、対応しました。"}


@cache
def _library():
    """The names of the standard library's functions, and the sentences of their docstrings."""
    names, sentences = set(), set()
    for path in Path(sysconfig.get_path("stdlib")).glob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.FunctionDef | ast.ClassDef | ast.Module):
                names.add(getattr(node, "name", path.stem).strip("_"))
                text = " ".join((ast.get_docstring(node) or "").split())
                sentences.update(re.findall(r"[A-Z][a-z][\w ,'-]{30,160}\.", text))
    return sorted(names), sorted(sentences)


class CodingTalk:
    """An endless seeded conversation."""

    def __init__(self, language, chores, seed=1):
        self.language, self.chores = language, chores
        self.random = random.Random(seed)
        self.words = {slot: words.split(",") for slot, words in _WORDS[language].items()}
        names, sentences = _library()
        self.words["name"] = self.random.sample(names, len(names))
        self.words["quote"] = self.random.sample(sentences, len(sentences))
        self.zipf = {
            slot: list(itertools.accumulate(1 / rank for rank in range(3, len(words) + 3)))
            for slot, words in self.words.items()
        }

    def slots(self):
        chosen = {
            slot: self.random.choices(words, cum_weights=self.zipf[slot])[0]
            for slot, words in self.words.items()
        }
        return {**chosen, "number": self.random.randrange(1, 400)}

    def ask(self, slots=None):
        return self.random.choice(_ASKS[self.language]).format(**slots or self.slots())

    def finding(self, slots=None):
        return self.random.choice(_FINDINGS[self.language]).format(**slots or self.slots())

    def turn(self):
        """A prompt and its reply."""
        slots = self.slots()
        reports = [each.format(**slots) for each in self.random.sample(_REPORTS[self.language], 2)]
        if self.random.random() < _CHORE_SHARE:
            count = self.random.choice((1, 1, 2))
            chore = _THEN[self.language].join(self.random.sample(self.chores, count))
            return chore, " ".join([_ECHO[self.language].format(chore), *reports])
        quotes = [self.slots()["quote"] for _ in range(self.random.randrange(1, 6))]
        return self.ask(slots), "\n\n".join([self.finding(slots), " ".join(quotes), *reports])
