//! Markdown, plain text, and their encodings.

use crate::import_formats::{columns, imported};
use crate::world::World;

const CONTEXT: &str = "# Shop\nIt sells lamps.\n\n## 硬约束\n- 不要修改目录 src/legacy\n\n## Decisions\n- Redis is the cache.\n\n## 其他\n- [进度] 订单做了一半\n- I prefer early returns.\n";

fn wide(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_be_bytes).collect()
}

#[test]
fn bullets_become_typed_notes_however_the_file_was_saved() {
    let expected = [
        "constraint | 不要修改目录 src/legacy",
        "decision | Redis is the cache.",
        "document | CONTEXT.md › Shop\nIt sells lamps.",
        "preference | I prefer early returns.",
        "progress | 订单做了一半",
    ];
    let with_mark = format!("\u{feff}{}", CONTEXT.replace('\n', "\r\n"));
    for bytes in [CONTEXT.into(), with_mark.clone().into_bytes(), wide(&with_mark), CONTEXT.replace('\n', "\r").into()]
    {
        let world = World::without_model();
        assert_eq!(columns(&imported(&world, &[&world.write("CONTEXT.md", bytes)]), &["kind", "content"]), expected);
        assert!(world.text(&["brief"]).contains("src/legacy"));
        let file = world.write("CONTEXT.md", format!("{CONTEXT}- Invoices go out on Mondays."));
        assert_eq!(world.json(&["import", &file])["added"], 1);
    }
}

#[test]
fn the_users_own_claude_md_is_global_and_format_overrides_the_guess() {
    let world = World::without_model();
    let file = world.write(".claude/CLAUDE.md", "- Never force-push.");
    assert_eq!(columns(&imported(&world, &[&file]), &["kind", "project"]), ["constraint | null"]);
    assert_eq!(columns(&imported(&world, &[&file, "--format", "document"]), &["kind"]), ["constraint", "document"]);
}

#[test]
fn other_encodings_are_read_on_request_or_refused_by_name() {
    let world = World::without_model();
    // 目录 in GBK is valid UTF-8 too.
    let (folder, sentence) = (b"\xc4\xbf\xc2\xbc", b"\xb2\xbb\xd2\xaa\xd0\xde\xb8\xc4\xd5\xe2\xb8\xf6\xce\xc4\xbc\xfe\xa3\xac\xcb\xfc\xca\xc7\xc9\xfa\xb3\xc9\xb5\xc4");
    let record = |text: &[u8]| [&b"{\"content\": \""[..], text, b"\"}"].concat();
    let files = [
        world.write("docs/a.txt", sentence),
        world.write("b.jsonl", [record(folder), record(sentence)].join(&b'\n')),
        world.write("c.json", [&b"["[..], &record(sentence), b"]"].concat()),
    ];
    for file in &files {
        assert!(world.error(&["import", file]).contains("perhaps GBK; add --encoding gbk"), "{file}");
    }
    assert!(world.error(&["import", &world.write("wide.txt", wide("No mark."))]).contains("UTF-16"));
    assert!(world.error(&["import", &files[0], "--encoding", "iso-8859-8"]).contains("not ISO-8859-8"));
    assert!(world.everything().is_empty());

    world.write("docs/b.txt", "这个是 UTF-8");
    world.text(&["import", "../docs", &files[1], &files[2], "--encoding", "GBK"]);
    let expected =
        ["a.txt\n不要修改这个文件，它是生成的", "b.txt\n这个是 UTF-8", "不要修改这个文件，它是生成的", "目录"];
    assert_eq!(columns(&world.everything(), &["content"]), expected);
}

#[test]
fn a_changed_document_replaces_its_old_chunks() {
    let world = World::new();
    let page = |host| {
        format!("# Deploy\nWe deploy to {host}.\n# Rollback\n先停流量，再切回上一个镜像。\n## Rules\n- Stay calm.")
    };
    world.write("project/docs/ops.md", page("Lisbon"));
    for ignored in ["docs/logo.png", "docs/.hidden/a.md", "docs/node_modules/a/README.md", "docs/data.json"] {
        world.write(&format!("project/{ignored}"), "{\"content\": \"no memory\"}");
    }
    assert_eq!(columns(&imported(&world, &["docs"]), &["kind"]), ["document"; 3]);
    assert!(world.contents(&["search", "停掉流量"])[0].contains("先停流量"));

    for host in ["Porto", "Lisbon"] {
        world.write("project/docs/ops.md", page(host));
        let report = world.text(&["import", "docs"]);
        assert!(
            report.starts_with("Added 1 memory. Removed 1 from") && report.contains("2 files of other formats"),
            "{report}"
        );
        assert_eq!(columns(&world.everything(), &["content"])[0], format!("ops.md › Deploy\nWe deploy to {host}."));
    }
    world.write("project/docs/ops.md", "");
    world.text(&["import", "docs/ops.md"]);
    assert!(world.everything().is_empty());
}

#[test]
fn auto_memory_goes_to_its_project_and_habits_wait_for_review() {
    let mut world = World::without_model();
    let dashed: String = world
        .folder
        .to_string_lossy()
        .chars()
        .map(|letter| if letter.is_ascii_alphanumeric() { letter } else { '-' })
        .collect();
    for (name, text) in [
        ("MEMORY.md", "- [Tests](tests.md) — how to test\n- The CI is slow.\n"),
        (
            "tests.md",
            "---\nname: Tests\ndescription: how: briefly\nmetadata:\n  type: feedback\n  modified: 2026-02-10T08:00:00Z\n---\nNever mock the database.\n",
        ),
        ("hosts.md", "---\nname: Hosts\ntype: reference\n---\n\nStaging is in Lisbon."),
        ("bare.md", "发布前先跑冒烟测试。"),
    ] {
        world.write(&format!(".claude/projects/{dashed}/memory/{name}"), text);
    }
    world.write(&format!(".claude/projects/{dashed}/s/tool-results/a.txt"), "output of a tool");
    let project = std::mem::replace(&mut world.folder, world.home.clone());
    let memories = imported(&world, &[".claude/projects"]);
    let expected = [
        "fact | active | Staging is in Lisbon.",
        "fact | active | The CI is slow.",
        "fact | active | 发布前先跑冒烟测试。",
        "preference | proposed | how: briefly\nNever mock the database.",
    ];
    assert_eq!(columns(&memories, &["kind", "status", "content"]), expected);
    assert!(memories.iter().all(|memory| memory["project"] == project.to_str().unwrap()));
    assert!(columns(&memories, &["created_at"]).contains(&"2026-02-10T08:00:00Z".into()));

    world.write(&format!(".claude/projects/{dashed}/memory/hosts.md"), "Staging is in Porto.");
    let states = columns(&imported(&world, &[".claude/projects"]), &["status", "content"]).join("\n");
    assert!(
        states.contains("active | Staging is in Porto") && states.contains("archived | Staging is in Lisbon"),
        "{states}"
    );
}
