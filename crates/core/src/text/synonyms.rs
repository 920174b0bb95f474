//! Words that developers use for one another, above all across Chinese and English.

use crate::text::words::terms;

const BUILT_IN: &[&[&str]] = &[
    &["api", "endpoint", "接口"],
    &["frontend", "web", "前端"],
    &["backend", "后端", "服务端"],
    &["db", "database", "数据库"],
    &["auth", "authentication", "认证", "鉴权", "身份验证"],
    &["login", "signin", "登录"],
    &["config", "configuration", "配置"],
    &["repo", "repository", "仓库"],
    &["deploy", "部署", "上线"],
    &["release", "发版", "发布"],
    &["prod", "production", "生产环境", "线上"],
    &["staging", "预发"],
    &["k8s", "kubernetes"],
    &["postgres", "postgresql", "pg"],
    &["js", "javascript"],
    &["ts", "typescript"],
    &["docs", "documentation", "文档"],
    &["dependency", "deps", "依赖"],
    &["i18n", "internationalization", "国际化"],
    &["cache", "缓存"],
    &["log", "日志"],
    &["queue", "队列"],
    &["index", "索引"],
    &["migration", "迁移"],
    &["branch", "分支"],
    &["port", "端口"],
    &["timeout", "超时"],
    &["retry", "重试"],
    &["upload", "上传"],
    &["download", "下载"],
    &["backup", "备份"],
    &["rollback", "回滚"],
    &["permission", "权限"],
    &["token", "令牌"],
    &["password", "密码"],
    &["concurrent", "concurrency", "并发"],
    &["test", "测试"],
];

/// A phrase occurs where all of its terms do.
pub type Phrase = Vec<String>;

/// For each of `query_terms`, the phrases that may stand in for it.
pub fn for_terms(query_terms: &[String], own: &[Vec<String>]) -> Vec<Vec<Phrase>> {
    let built_in = BUILT_IN.iter().map(|group| group.iter().map(|phrase| terms(phrase)).collect::<Vec<_>>());
    let own = own.iter().map(|group| group.iter().map(|phrase| terms(phrase)).collect());
    let mut found = vec![Vec::new(); query_terms.len()];
    for group in built_in.chain(own) {
        for said in group.iter().filter(|phrase| phrase.iter().all(|term| query_terms.contains(term))) {
            for (_, phrases) in query_terms.iter().zip(&mut found).filter(|(term, _)| said.contains(term)) {
                phrases.extend(group.iter().filter(|other| *other != said && !other.is_empty()).cloned());
            }
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn synonyms_work_both_ways_and_can_be_added() {
        assert!(for_terms(&terms("db"), &[])[0].contains(&terms("数据库")));
        assert!(for_terms(&terms("数据库"), &[]).iter().all(|phrases| phrases.contains(&terms("db"))));
        assert!(for_terms(&terms("数据"), &[]).iter().all(Vec::is_empty));
        assert_eq!(
            for_terms(&terms("Orion"), &[vec!["orion".into(), "billing service".into()]]),
            [[terms("billing service")]]
        );
    }
}
