//! A program written against the release 77e3c76, which uses all that this crate made public. Every later version must
//! compile and run it as it is. Types are spelt out, since a caller may have done so.

use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::path::Path;
use std::process::Command;
use std::str::FromStr;

use claude_mem::{Answer, Block, Chat, Claude, Confidence, Error, ErrorKind, Found, Kind, Memories, Memory, Status};
use jiff::Timestamp;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

const KEY: &str = "key-of-the-caller";
const NOTE: &str = "Refunds go through the ledger service.";
const QUESTION: &str = "Which service do refunds go through?";

/// Checked by the compiler.
const _: () = {
    const fn moves_between_threads<T: Send + 'static>() {}
    const fn is_shared_between_threads<T: Send + Sync + 'static>() {}
    const fn is_error<T: std::error::Error + Send + Sync + 'static>() {}
    const fn is_data<T: Debug + Clone + Serialize + Send + Sync + 'static>() {}
    const fn is_plain<T: Debug + Copy + Eq + Send + Sync + 'static>() {}
    const fn is_key<T: Ord + Hash>() {}
    const fn is_comparable<T: PartialEq>() {}
    const fn is_printable<T: Debug>() {}

    moves_between_threads::<Memories>();
    is_shared_between_threads::<Claude>();
    is_shared_between_threads::<Answer>();
    is_printable::<Answer>();
    is_error::<Error>();
    is_plain::<ErrorKind>();
    is_data::<Memory>();
    is_comparable::<Memory>();
    is_data::<Block>();
    is_data::<Found>();
    is_plain::<Kind>();
    is_key::<Kind>();
    is_plain::<Status>();
    is_plain::<Confidence>();
};

fn assert_named<T>(value: T, name: &str)
where
    T: Debug
        + Copy
        + Eq
        + Display
        + FromStr
        + for<'a> TryFrom<&'a str>
        + Into<&'static str>
        + Serialize
        + DeserializeOwned,
{
    assert_eq!((value.to_string().as_str(), value.into(), json!(value)), (name, name, json!(name)));
    assert_eq!([name.parse().ok(), name.to_uppercase().parse().ok(), T::try_from(name).ok()], [Some(value); 3]);
    assert_eq!(serde_json::from_value::<T>(json!(name)).unwrap(), value);
}

#[test]
fn the_choices_keep_their_names_and_order() {
    let kinds = [
        (Kind::Constraint, "constraint", true),
        (Kind::Preference, "preference", true),
        (Kind::Decision, "decision", true),
        (Kind::Fact, "fact", true),
        (Kind::Progress, "progress", true),
        (Kind::Summary, "summary", false),
        (Kind::Exchange, "exchange", false),
        (Kind::Document, "document", false),
    ];
    assert!(kinds.is_sorted());
    for (kind, name, is_note) in kinds {
        assert_named(kind, name);
        assert_eq!(Kind::is_note(kind), is_note, "{name}");
    }
    assert_named(Status::Active, "active");
    assert_named(Status::Proposed, "proposed");
    assert_named(Status::Archived, "archived");
    assert_named(Confidence::High, "high");
    assert_named(Confidence::Low, "low");
}

/// The library reads the environment, which only a new process can be given safely. So the test runs itself again.
#[test]
fn every_call_works() {
    if let Some(home) = std::env::var_os("HOME_OF_THE_TEST") {
        notes(Path::new(&home));
        questions(Path::new(&home));
        return errors(Path::new(&home));
    }
    let home = tempfile::tempdir().unwrap();
    let mut again = Command::new(std::env::current_exe().unwrap());
    again.args(["--exact", "every_call_works"]).env_clear();
    // Windows has no sockets without it.
    again.envs(std::env::var_os("SYSTEMROOT").map(|root| ("SYSTEMROOT", root)));
    let folders = ["HOME_OF_THE_TEST", "HOME", "CLAUDE_CONFIG_DIR", "CLAUDE_MEM_HOME", "CLAUDE_MEM_MODELS"];
    again.envs(folders.map(|name| (name, home.path())));
    let output = again.env("ANTHROPIC_API_KEY", KEY).env("ANTHROPIC_BASE_URL", start_api()).output().unwrap();
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && printed.contains("1 passed"), "{printed}");
}

fn notes(home: &Path) {
    let opened: Result<Memories, Error> = Memories::open(home.join("notes"), "shop");
    let memories: Memories = opened.unwrap().for_user("customer").in_role("clerk");
    let remembered: Result<Memory, Error> = memories.remember(NOTE);
    let note = remembered.unwrap();

    let texts: [&String; 2] = [&note.content, &note.source];
    assert_eq!(texts, [NOTE, "user:remember"]);
    let owner: [&Option<String>; 3] = [&note.project, &note.user, &note.role];
    assert_eq!(owner.map(Option::as_deref), [Some("shop"), Some("customer"), Some("clerk")]);
    assert_eq!((note.kind, note.status, note.confidence), (Kind::Fact, Status::Active, Confidence::High));
    let (importance, times): (f64, [Timestamp; 2]) = (note.importance, [note.created_at, note.updated_at]);
    assert!((0.0..=1.0).contains(&importance) && times[0] == times[1]);
    let Memory { reference, conversation, speaker, topic, branch, replaced_by, replaces, .. } = note.clone();
    let labels: [Option<String>; 7] = [reference, conversation, speaker, topic, branch, replaced_by, replaces];
    assert_eq!(labels, [const { None }; 7]);
    let Memory { tags, cites, disputed_by, guard_paths, guard_commands, paths, .. } = note.clone();
    let lists: [Vec<String>; 6] = [tags, cites, disputed_by, guard_paths, guard_commands, paths];
    assert!(lists.iter().all(Vec::is_empty));

    let mut theirs = note.clone();
    (theirs.source, theirs.guard_paths) = ("team-unaccepted:writer".into(), vec!["ledger/**".into()]);
    assert_eq!((note.has_guards(), note.teammate(), note.is_injectable()), (false, None, true));
    assert_eq!((theirs.has_guards(), theirs.teammate(), theirs.is_injectable()), (true, Some("writer"), false));

    let recalled: Result<Block, Error> = memories.recall(QUESTION);
    let Block { memories: shown, text, .. } = recalled.unwrap();
    let (shown, text): (Vec<Memory>, String) = (shown, text);
    assert!(shown == [note.clone()] && text.contains(NOTE) && Block::default().text.is_empty());

    let searched: Result<Vec<Found>, Error> = memories.search("refunds", 10_usize);
    let found = searched.unwrap().remove(0);
    let (memory, score, excerpt): (&Memory, f32, &String) = (&found.memory, found.score, &found.excerpt);
    assert!(*memory == note && score > 0.0 && excerpt == NOTE);
    assert!(json!(found)["content"] == NOTE && json!(found)["score"].is_f64());

    let id: String = note.id;
    let forgotten: Result<(), Error> = std::thread::spawn(move || memories.forget(&id)).join().unwrap();
    forgotten.unwrap();
}

fn questions(home: &Path) {
    let memories = Memories::open(home.join("questions"), "shop").unwrap();
    let note = memories.remember(NOTE).unwrap();
    let from_environment: Result<Claude, Error> = Claude::from_env();
    let asked: Result<Answer, Error> = memories.ask(&from_environment.unwrap().with_model("small"), QUESTION);
    let Answer { text, stop_reason, memory_ids, memory_error, .. } = asked.unwrap();
    let (texts, ids, error): ([String; 2], Vec<String>, Option<Error>) =
        ([text, stop_reason], memory_ids, memory_error);
    assert_eq!(texts, ["small got 1", "end_turn"]);
    assert!(ids == [note.id] && error.is_none());

    let made: Result<Claude, Error> = Claude::new(KEY, Some(&start_api()));
    let claude: Claude = made.unwrap().with_model("large");
    let (mut chat, mut streamed): (Chat<'_>, _) = (memories.chat(&claude), String::new());
    for question in [QUESTION, "And invoices?"] {
        let asked: Result<Answer, Error> = chat.ask(question, |piece: &str| streamed.push_str(piece));
        assert!(streamed.ends_with(&asked.unwrap().text));
    }
    assert_eq!(streamed, "large got 1large got 3");
}

fn errors(home: &Path) {
    let memories = Memories::open(home.join("errors"), "shop").unwrap();
    let stranger = Claude::new("wrong", Some(&start_api())).unwrap();
    std::fs::write(home.join("memory.db"), [7; 8192]).unwrap();
    for (error, expected) in [
        (memories.remember("").err(), ErrorKind::Invalid),
        (memories.forget("none").err(), ErrorKind::NotFound),
        (memories.ask(&stranger, QUESTION).err(), ErrorKind::Api),
        (Memories::open(home, "shop").err(), ErrorKind::Store),
    ] {
        let error: Error = error.unwrap();
        assert_eq!(error.kind(), expected, "{error}");
    }
    // To meet this one, a call would have to wait half a minute for a lock.
    let _: ErrorKind = ErrorKind::Busy;
}

/// A Messages API on loopback, whose answer names the model and counts the messages. Returns its URL.
fn start_api() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for stream in listener.incoming() {
            let mut stream = BufReader::new(stream.unwrap());
            let lines = stream.by_ref().lines().map(|line| line.unwrap().to_lowercase());
            let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
            let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
            let request: Value = serde_json::from_reader(stream.by_ref().take(length.parse().unwrap())).unwrap();
            let (status, body) = match head.contains(&format!("x-api-key: {KEY}")) {
                true => (200, events(&request)),
                false => (401, String::new()),
            };
            let head =
                format!("content-type: text/event-stream\r\ncontent-length: {}\r\nconnection: close", body.len());
            write!(stream.get_mut(), "HTTP/1.1 {status} Mock\r\n{head}\r\n\r\n{body}").unwrap();
        }
    });
    url
}

fn events(request: &Value) -> String {
    let text = format!("{} got {}", request["model"].as_str().unwrap(), request["messages"].as_array().unwrap().len());
    let events = [
        json!({"type": "message_start", "message": {"role": "assistant", "content": []}}),
        json!({"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}}),
        json!({"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": text}}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": "end_turn"}}),
        json!({"type": "message_stop"}),
    ];
    events.map(|event| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap())).concat()
}
