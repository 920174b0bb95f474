//! Why a call of the page failed, in both of its languages. The engine's own words name flags, and are in English.

use claude_mem_engine::{OpenError, forget, lookup, notes, team};
use claude_mem_store as store;
use serde::Serialize;

pub type Result<T> = std::result::Result<T, Problem>;

#[derive(Serialize)]
pub struct Problem {
    english: String,
    chinese: String,
}

macro_rules! problem {
    ($english:literal, $chinese:literal) => {
        Problem { english: format!($english), chinese: format!($chinese) }
    };
}

impl Problem {
    pub fn bug() -> Self {
        problem!("It hit a bug in claude-mem. Please report it.", "claude-mem 出了内部错误，请向我们反馈。")
    }

    pub fn of_request(cause: &str) -> Self {
        problem!(
            "That is not understood ({cause}). Check the filters, or reload.",
            "无法理解这个请求（{cause}）。请检查筛选条件，或刷新页面。"
        )
    }

    pub fn of_settings(cause: &str) -> Self {
        problem!("The settings cannot be used: {cause}", "设置无法使用，请修改 config.toml：{cause}")
    }

    pub fn changed() -> Self {
        problem!(
            "That has changed since you saw it, so nothing was done. Look at it again.",
            "这条内容在你看过之后又有变动，所以没有执行。请再看一遍。"
        )
    }
}

impl From<store::Error> for Problem {
    fn from(error: store::Error) -> Self {
        use store::Error::*;
        let chinese = match &error {
            Busy | InUse | OlderFormat => "记忆库正被另一个进程占用，请稍后再试。".to_owned(),
            NoKey(_) | WrongKey => "记忆库已加密，但没有正确的密钥。请把密钥放进 CLAUDE_MEM_KEY。".to_owned(),
            Unwritable(_) | ReadOnly(_) => "记忆库无法写入。请检查磁盘空间和文件夹权限。".to_owned(),
            Damaged(_) => "记忆库已损坏。请运行 `claude-mem doctor --repair`。".to_owned(),
            NewerFormat { .. } => "记忆库的格式比这个版本新。请升级 claude-mem。".to_owned(),
            NotYetErased => "改动已保存，但另一个进程还在读取记忆库，旧内容要等它结束后才会清除。".to_owned(),
            other => format!("记忆库出错，请运行 `claude-mem doctor`。（{other}）"),
        };
        Self { english: error.to_string(), chinese }
    }
}

impl From<OpenError> for Problem {
    fn from(error: OpenError) -> Self {
        match error {
            OpenError::Store(error) => error.into(),
            OpenError::Pattern(_) => Self::of_settings(&error.to_string()),
        }
    }
}

impl From<lookup::Error> for Problem {
    fn from(error: lookup::Error) -> Self {
        use lookup::Error::*;
        match error {
            Changed(_) => Self::changed(),
            NoSuchMemory(id) => {
                problem!("There is no memory {id}. It may have been erased.", "没有 {id} 这条记忆，它可能已被删除。")
            }
            NoSuchConversation(_) => {
                problem!("No turn of that conversation is stored here.", "这里没有保存那次对话的内容。")
            }
            OtherProject { project, .. } => problem!(
                "That memory belongs to the project {project}. Choose it first.",
                "这条记忆属于项目 {project}，请先切换过去。"
            ),
            TeamDocument(_) => problem!(
                "That is part of a team's document, which stays on its server.",
                "这是团队文档的一部分，只保存在团队服务器上。"
            ),
            Store(error) => error.into(),
        }
    }
}

impl From<notes::Error> for Problem {
    fn from(error: notes::Error) -> Self {
        use notes::Error::*;
        match error {
            EmptyText => {
                problem!("The text is empty. Write a sentence to remember.", "内容是空的，请写一句要记住的话。")
            }
            TooLong(most) => {
                problem!("A note has at most {most} characters. Split it.", "一条笔记最多 {most} 个字符，请拆开。")
            }
            HoldsSecret => problem!(
                "The text holds a secret, so it was not stored. Leave that out.",
                "内容里有密钥或密码，所以没有保存。请把它去掉。"
            ),
            GuardWithoutConstraint => problem!(
                "Only a constraint can have guards. Change the kind, or clear them.",
                "只有硬约束才能设置守卫。请更改类型，或清空守卫。"
            ),
            TooManyGuards(most) => problem!(
                "A constraint has at most {most} guards. Use a wider pattern.",
                "一条硬约束最多 {most} 个守卫，请用更宽的模式。"
            ),
            TooManyLabels(_) | TooMuchMetadata => {
                problem!("It has too many tags or guards, or too long ones.", "标签或守卫太多，或者太长。")
            }
            BadImportance => problem!("Importance is a number from 0 to 1.", "重要性是 0 到 1 之间的数。"),
            SameNote => problem!("A note cannot be kept over itself.", "一条笔记不能取代它自己。"),
            Archived(_) => problem!("That note is archived. Restore it first.", "这条笔记已归档，请先恢复。"),
            NoSuchTag(tag) | MisspeltTag { tag, .. } => {
                problem!("The tag #{tag} is gone.", "标签 #{tag} 已经不存在了。")
            }
            NotOwnNote => problem!(
                "Only a note of this project that is not shared can be made global.",
                "只有本项目里没有共享的笔记才能用于所有项目。"
            ),
            NotUndoable => problem!(
                "That change has been undone already, or can no longer be.",
                "这项改动已经撤销过，或者已无法撤销。"
            ),
            ChangedSince => problem!(
                "A later change rests on that one. Undo the later one first, under Changes.",
                "后来的改动依赖这一项。请先在“改动记录”里撤销后来的那项。"
            ),
            Store(error) => error.into(),
            Lookup(error) => error.into(),
        }
    }
}

impl From<forget::Error> for Problem {
    fn from(error: forget::Error) -> Self {
        use forget::Error::*;
        match error {
            NoSubject | TooMany(_) => {
                problem!("That cannot be forgotten here: {error}.", "无法在这里删除，请使用 `claude-mem forget`。")
            }
            Store(error) => error.into(),
            Lookup(error) => error.into(),
        }
    }
}

impl From<team::Error> for Problem {
    fn from(error: team::Error) -> Self {
        problem!(
            "The team's server did not do it: {error}",
            "团队服务器没有完成这项操作，请运行 `claude-mem team status` 查看。（{error}）"
        )
    }
}
