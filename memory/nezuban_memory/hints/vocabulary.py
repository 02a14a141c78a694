"""Words that say little about what a prompt is about, and words that point to the past.

Each list is one string and is searched as such, which takes far less memory than a set.
"""

import re

# Talk about the talk, and words of grammar that a search keeps. They are not looked up.
_FILLER = """
again ago ahead already always another anything anyway around back bit don doesn didn earlier else
even ever every everything here isn just let ll maybe might much must no not now off ok okay once
only out over please pls previously quite rather really recall remember remind right shall something
still sure tell thank thanks thing too under until up us very via wasn whether without won yeah yes
yet
以前 前回 先週 先月 先日 今回 本当 一度 一回 一応 一旦 自分 了解 全部 場合 大丈夫
何 私 僕 俺 教 覚 願 下 方 事
"""

# What the work on any code is made of. English is given by its plain forms.
_CHORES = """
accept activate actual add adjust alphabetically amend analyse analyze annotation apply argument
assert assertion attempt bad benchmark better big bisect blame blank block bottleneck bottom branch
break broken bug build built bump cache call callback carefully cargo case catch change changelog
changeset check checkout cherry ci class clean cleanup clear clearer close code coding command
comment commit compile compiler complete comprehension condition config confirm conflict console
constant container continue convert copy correct coverage crash create current dataclass dead debug
decrease define definition delete dependency deploy deprecation describe description detail dev dict
diff directory disable discard doc docker docstring documentation done double draft drop dry
duplicate easier edge edit empty enable end entry enum env environment error eslint everywhere
example exception execute execution exist exit explain export extra extract fail failure fast faster
fetch few file final finally find fine finish first fix fixture flag flaky folder follow format
formatter formatting full function generate get git gitignore give go good got great green grep
handle happen happy head help helper hint image implement import improve increase indent indentation
inline input inspect install instead interface investigate issue jest json keep key kill large last
later latest launch leave left line lint linter list little local locally lock lockfile log long
look loop loose main make many markdown master mean merge message method migration minor missing
mock module more move mypy need new next nice node nope npm null number obsolete old one open option
order origin other output own package parameter pass patch path piece pip pr prettier previous print
problem proceed process profile progress project properly pull push put pytest quick quickly ran re
read readable readme ready reasonable rebase rebuild redo redundant refactor reformat regenerate
regex regression reinstall related release relevant reload remain remote remove rename repeat
replace repo report repository reproduce request rerun reset resolve rest restart restore result
retry return revert review rewrite rollback ruff run runtime same save script search second see
server set shell ship short shorter show signature silence simple simpler simplify since single skip
slow small smaller snapshot sort sound space split squash stack stage stale start stash statement
status step stop string style suggest suite summarise summarize summary switch sync syntax tab tag
tail take temp temporary terminal test text think thought tidy time timeout today todo toml top
trace traceback trailing try tsc turn two type typecheck typescript typo uncommitted undo unit
unnecessary unused update upgrade upstream use validate value variable venv verbose verify version
virtualenv wait want warning watch way whitespace whole work wrap write wrong yaml yarn yesterday
アウト アップデート アルファベット イメージ インストール インデント インポート エラー オプション
カバレッジ キャッシュ キー クラス クリア クリーン ケース コピー コマンド コミット コメント
コメントアウト コンソール コンテナ コンパイル コンフリクト コード サーバー シェル シンプル
スキップ スクリプト スタック スタッシュ ステップ ステージ ステータス スペース タイポ
タイムアウト タグ タスク ターミナル チェック テスト テストコード ディレクトリ デバッグ デプロイ
データ トレース ドキュメント バグ バージョン パス パッケージ ヒント ビルド ファイル フォルダ
フォーマット フラグ ブランチ プッシュ プル プルリク プロジェクト プロセス プロファイル ヘルパー
ボトルネック マイグレーション マージ メイン メソッド メッセージ モジュール モック ユニット
リクエスト リスト リセット リネーム リファクタ リファクタリング リベース リポジトリ リモート
リリース リンター リント ループ レビュー レポート ログ ロック ローカル ロールバック
一時 一覧 上 不要 中 中断 今 今度 今日 他 以上 仮想 件 作成 作業 使用 例外 依存 保存 修正
停止 元 先 先頭 入力 全体 内容 再 再現 再開 処理 出力 分割 削除 前 動作 単体 原因 反映 取得
同期 名 問題 型 変換 変数 変更 失敗 完了 定数 定義 実行 実装 対応 履歴 差分 引数 後 必要 念
意味 成功 手順 抑制 指摘 推奨 改善 改行 整形 整理 文字列 昨日 時間 更新 最初 最後 最新 有効 未
末尾 条件 検索 検証 構文 次 正常 準備 無効 片付 特定 状態 状況 現在 現状 環境 生成 用 直前
破棄 確認 移動 空 空白 箇所 簡単 簡潔 終了 結果 続行 編集 行 表示 要約 見直 解析 解決 解消
計測 設定 該当 詳細 誤字 説明 調査 警告 起動 追加 退避 途中 進捗 適用 部分 重複 開始 開発 関係
関数 非 順
"""

_ASKING = re.compile(
    r"\?|^(?:what|when|where|which|who|why|how)\b|\btell me\b|\bexplain\b"
    r"|[何誰]|なぜ|なんで|どこ|いつ(?!も)|どれ|どの|どう|どんな|どちら|いくつ|いくら|教えて"
    r"|(?:か|は|かな)[。.\s]*$"
)
_POLITE = re.compile(
    r"\b(?:can|could|would|will) you (?!tell|explain|say)[^?.]*\?"
    r"|(?<!教え)[てで](?:くれ|もらえ|いただけ|頂け)[ぁ-ん]{1,6}\??"
)
_RECALLING = re.compile(
    r"\b(?:remember|remind me|recall|last (?:time|week|month|year)|ago|previously|back then"
    r"|decided?|decision|agreed?|discussed|settled? on|chose|(?:what|why|which|how|when|where)"
    r"(?: \w+){0,2} (?:did|do) (?:we|i))\b"
    r"|っけ|覚えて|思い出|以前|前回|先週|先月|去年|この前|決め|決ま|決定|話した|言った|言って"
)
_ENDINGS = ("s", "es", "ed", "d", "ing", "ly")
_FILLER, _CHORES = (words.replace("\n", " ") for words in (_FILLER, _CHORES))


def asks(text: str) -> bool:
    """Whether folded text holds a question that is no polite request."""
    return _ASKING.search(_POLITE.sub("", text)) is not None


def recalls(text: str) -> bool:
    """Whether folded text speaks of what was said or decided before."""
    return _RECALLING.search(text) is not None


def is_filler(word: str) -> bool:
    return f" {word} " in _FILLER


def is_listed(word: str) -> bool:
    return f" {word} " in _CHORES or is_filler(word)


def is_chore_word(word: str) -> bool:
    return any(f" {form} " in _CHORES for form in plain_forms(word))


def plain_forms(word: str) -> list[str]:
    """The word, and what it may be an inflection of: "stopped" gives "stop" among others."""
    forms = [word]
    for ending in _ENDINGS:
        if word.endswith(ending) and len(stem := word.removesuffix(ending)) > 1:
            forms += [stem, f"{stem}e"] if ending == "ing" else [stem]
            if stem[-1] == stem[-2]:
                forms.append(stem[:-1])
            if stem[-1] == "i":
                forms.append(f"{stem[:-1]}y")
    return forms
