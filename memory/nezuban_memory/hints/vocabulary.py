"""Words that say little about what a prompt is about, and words that point to the past.

Each list is one string and is searched as such, which takes far less memory than a set.
"""

import re

# Talk about the talk, and words of grammar that a search keeps. They are not looked up.
_FILLER = """
again ago ahead already always another anything anyway around back bit don doesn didn earlier else
even ever every everything here isn just let ll maybe might much must no not now off ok okay once
only out over please pls previously quite rather really recall remember remind right shall something
still sure tell thank thanks thing things too under until up us very via wasn whether without won
yeah yes yet
agreed decide decided decision discussed
以前 前回 先週 先月 先日 今回 本当 一度 一回 一応 一旦 自分 了解 全部 場合 大丈夫
何 私 僕 俺 教 覚 願 下 方 事
"""

# What the work on any code is made of. English is given by its plain forms.
_CHORES = """
accept activate actual actually add adjust alphabetically amend analyse analyze annotation apply
argument assert assertion attempt background bad benchmark better big bisect blame blank block body
boilerplate bool boolean both bottleneck bottom branch break broken bug build built bump cache call
callback carefully cargo carry case catch change changelog changeset check checkout cherry ci class
clean cleanup clear clearer close code coding combine command comment commit compile compiler
complete comprehension condition config confirm conflict console constant container continue convert
copy correct coverage crash create current dataclass dead debug decrease dedupe deduplicate define
definition delete dependency deploy deprecation describe description detail dev dict diff directory
disable discard disk doc docker docstring documentation done double download draft drop dry
duplicate each early easier edge edit elsewhere empty enable end entry enum env environment error
eslint everywhere example exception execute execution exist exit expand explain export extra extract
fail failure fast faster fetch few file final finalize finally find fine finish first fix fixture
flag flaky folder follow foreground format formatter formatting found free friendlier friendly full
function gave generate get git gitignore give go good got great green grep handle hang happen happy
head help helper hint image implement import improve increase indent indentation inline input
inspect install instead int interface investigate issue jest json keep kept key kill large last
later latest launch leave left line lint linter list little local locally lock lockfile log long
look loop loose made main make many mark markdown master mean merge message method migration minor
missing mock module more move multiple mypy need nest nested new next nice nil node none nope npm
null number obsolete old once one open option order origin other outdated output own package
parallel parameter pass patch path piece pip polish pr prettier previous print problem proceed
process profile progress project proper properly pull push put pytest quick quickly quiet ran re
read readable readme ready reasonable rebase rebuild redo redundant refactor reformat regenerate
regex regression reinstall related release relevant reload remain remote remove rename reorder
reorganize repeat replace repo report repository reproduce request rerun reset resolve response rest
restart restore restructure result retry return revert review rewrite rollback ruff run runtime safe
same save script search second see server set several shell ship short shorten shorter show
signature silence silent similar simple simpler simplify simply since single skip slow small smaller
snapshot sort sound space split squash stack stage stale start stash statement status step stop
string stuck style suggest suite summarise summarize summary switch sync syntax tab tag tail take
temp temporary terminal test text think thorough thought tidy time timeout today todo toml took top
touch trace traceback trailing try tsc turn tweak twice two type typecheck typescript typo
uncommitted undo unit unnecessary unused update upgrade upstream use validate value variable venv
verbose verbosity verify version virtualenv wait want warning watch way went whitespace whole work
worse worst wrap write written wrong wrote yaml yarn yesterday
アウト アップグレード アップデート アルファベット イメージ インストール インデント インポート
インライン エッジ エラー オブジェクト オプション カバレッジ キャッシュ キー クラス クリア
クリーン ケース コピー コマンド コミット コメント コメントアウト コンソール コンテナ コンパイル
コンフリクト コード コールバック サンプル サーバー シェル シンプル スキップ スクリプト スタイル
スタック スタッシュ スタート ステップ ステージ ステータス ストップ スナップショット スペル
スペース タイポ タイムアウト タグ タスク タブ ターミナル ダウンロード ダンプ チェッカー
チェック チェリーピック ツール テスト テストコード ディスク ディレクトリ デッド デバッグ
デプロイ データ トレース トレースバック ドキュメント ネスト バグ バックグラウンド バージョン
パス パッケージ パラメータ ヒント ビルド ファイル フォルダ フォーマッタ フォーマット フラグ
ブランチ プッシュ プル プルリク プロジェクト プロセス プロファイル ヘルパー ボトルネック
マイグレーション マージ ミス メイン メソッド メッセージ モジュール モック ユニット ライブラリ
リクエスト リスト リセット リターン リトライ リネーム リバート リファクタ リファクタリング
リベース リポジトリ リモート リリース リロード リンター リント ループ レスポンス レビュー
レポート ログ ロジック ロック ローカル ロールバック
一括 一時 一覧 丁寧 上 不 不具合 不要 並列 中 中断 中身 今 今度 今日 他 以上 仮想 件 件数
作成 作業 使用 例外 依存 保存 修正 個別 値 停止 元 先 先頭 入力 全件 全体 共通 内容 再 再現
再開 冗長 処理 出力 分割 分岐 分離 初期 削除 前 動作 化 単体 原因 参照 反映 取得 可読 同期
同様 名 呼出 命名 問題 型 報告 境界 変換 変数 変更 失敗 安定 完了 定数 定義 実行 実装 宣言
対応 履歴 差分 引数 強制 後 必要 念 念入 性 悪化 意味 成功 手動 手短 手順 抑制 抽出 指摘 挿入
推奨 改修 改善 改行 整形 整理 文字列 早期 昨日 時間 更新 書式 最初 最後 最新 最適 有効 未 末尾
条件 検索 検証 構文 次 正常 比較 準備 無効 無視 片付 特定 状態 状況 現在 現状 環境 生成 用 的
直前 短縮 破棄 確認 移動 空 空白 箇所 簡単 簡潔 簡略 終了 結果 統一 統合 続行 編集 置換 自動
行 行数 表示 表記 要約 見直 解析 解決 解消 計測 記述 設定 該当 詳細 誤字 説明 読込 調査 警告
起動 返却 追加 追記 退避 途中 通過 進捗 適切 適当 適用 部分 配列 重複 開始 開発 関係 関数 除去
除外 非 順 高速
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
    r"(?: \w+){0,2} (?:did|do) (?:we|i)(?! have))\b"
    r"|\b(?:the|our|any) (?:rules?|policy|convention) (?:about|on|for)\b|ルールは|方針は"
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
