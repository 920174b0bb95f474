//! A real PostgreSQL in a throw-away folder, and team servers on it.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::api::agent;
use crate::world::{World, stderr};

/// Where they should be. It must not panic: that would poison it, and hide the cause from every other test.
static PROGRAMS: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
    let own = Path::new(env!("CARGO_TARGET_TMPDIR")).join("postgres");
    if let Some(folder) = std::env::var_os("POSTGRES_BIN") {
        return Some(folder.into());
    }
    let mut install = Command::new("micromamba");
    install
        .args(["create", "--yes", "--quiet", "--channel", "conda-forge", "postgresql=18", "pgvector", "--prefix"])
        .arg(&own);
    if own.join("bin/initdb").exists() || install.status().is_ok_and(|status| status.success()) {
        return Some(own.join("bin"));
    }
    let found = Command::new("pg_config").arg("--bindir").output().ok()?;
    Some(String::from_utf8_lossy(&found.stdout).trim().into())
});

fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

pub struct Postgres {
    programs: &'static Path,
    folder: TempDir,
    port: u16,
}

impl Postgres {
    /// With a database that an ordinary role owns.
    pub fn start() -> Self {
        // `pg_config` also comes with the client alone.
        let Some(programs) = PROGRAMS.as_deref().filter(|folder| folder.join("initdb").exists()) else {
            panic!(
                "this test needs PostgreSQL with pgvector, and no initdb was found; install micromamba, or set \
                 POSTGRES_BIN to the folder of its programs, as docs/install.md describes"
            )
        };
        let postgres = Self { programs, folder: tempfile::tempdir().unwrap(), port: free_port() };
        postgres.run("initdb", &["--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync"]);
        postgres.control(&["start"]);
        for sql in ["CREATE ROLE memory LOGIN", "CREATE DATABASE memory OWNER memory"] {
            postgres.run("psql", &[&postgres.url_of("postgres", "postgres"), "-c", sql]);
        }
        postgres.run("psql", &[&postgres.url_of("postgres", "memory"), "-c", "CREATE EXTENSION vector"]);
        postgres
    }

    pub fn url(&self) -> String {
        self.url_of("memory", "memory")
    }

    pub fn url_of(&self, role: &str, database: &str) -> String {
        format!("postgres://{role}@127.0.0.1:{}/{database}", self.port)
    }

    /// As after a power cut.
    pub fn crash(&self) {
        self.control(&["stop", "--mode=immediate"]);
    }

    pub fn control(&self, args: &[&str]) {
        let options = format!("--options=-p {} -c listen_addresses=127.0.0.1 -c unix_socket_directories=", self.port);
        self.run("pg_ctl", &[args, &[&options, "--log", self.folder.path().join("log").to_str().unwrap()]].concat());
    }

    pub fn sql(&self, role: &str, sql: &str) -> Result<String, String> {
        let output = self.command("psql").args([&self.url_of(role, "memory"), "-qAtc", sql]).output().unwrap();
        if output.status.success() {
            Ok(String::from_utf8(output.stdout).unwrap().trim().into())
        } else {
            Err(stderr(&output))
        }
    }

    /// Every row of every table.
    pub fn dump(&self) -> String {
        String::from_utf8(self.command("pg_dump").arg(self.url_of("postgres", "memory")).output().unwrap().stdout)
            .unwrap()
    }

    /// From a dump in plain SQL.
    pub fn restore(&self, dump: &Path) {
        let mut psql = self.command("psql");
        psql.args([&self.url_of("postgres", "memory"), "--set=ON_ERROR_STOP=1"]).stdin(File::open(dump).unwrap());
        let output = psql.output().unwrap();
        assert!(output.status.success(), "{}", stderr(&output));
    }

    fn command(&self, program: &str) -> Command {
        // PostgreSQL refuses to run as root, as tests in a container do.
        let is_root = Command::new("id").arg("-u").output().is_ok_and(|id| id.stdout == b"0\n");
        let mut command = Command::new(if is_root { "unshare".into() } else { self.programs.join(program) });
        if is_root {
            command.args(["--user", "--map-user=65534"]).arg(self.programs.join(program));
        }
        command.env("PGDATA", self.folder.path().join("data")).env("HOME", self.folder.path()).stdin(Stdio::null());
        command
    }

    fn run(&self, program: &str, args: &[&str]) {
        let output = self.command(program).args(args).output().unwrap();
        assert!(output.status.success(), "{program}: {}", stderr(&output));
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        drop(self.command("pg_ctl").args(["stop", "--mode=immediate"]).output());
    }
}

pub struct Server {
    pub url: String,
    pub process: Child,
    _world: World,
}

impl Server {
    pub fn start(postgres: &Postgres, address: &str, flags: &[&str]) -> Self {
        let world = World::without_model();
        let mut command =
            world.command(&[&["serve", "--database-url", &postgres.url(), "--listen", address], flags].concat());
        let mut process = command.spawn().unwrap();
        let Some(url) = BufReader::new(process.stdout.take().unwrap()).lines().next() else {
            panic!("{}", stderr(&process.wait_with_output().unwrap()))
        };
        let mut errors = process.stderr.take().unwrap();
        std::thread::spawn(move || {
            BufReader::new(&mut errors).lines().map_while(Result::ok).for_each(|line| eprintln!("{line}"))
        });
        Self { url: url.unwrap(), process, _world: world }
    }

    pub fn address(&self) -> &str {
        self.url.trim_start_matches("http://").trim_end_matches('/')
    }

    pub fn kill(&mut self) {
        drop(self.process.kill().and_then(|()| self.process.wait()));
    }

    pub fn get(&self, path: &str) -> (u16, String) {
        let mut response = agent().get(format!("http://{}{path}", self.address())).call().unwrap();
        (response.status().as_u16(), response.body_mut().read_to_string().unwrap())
    }

    pub fn call(&self, token: &str, route: &str, body: &Value) -> (u16, Value) {
        let request = agent()
            .post(format!("http://{}/v1/{route}", self.address()))
            .header("authorization", format!("Bearer {token}"));
        let mut response = request.send(body.to_string()).unwrap();
        (response.status().as_u16(), serde_json::from_str(&response.body_mut().read_to_string().unwrap()).unwrap())
    }

    pub fn done(&self, token: &str, route: &str, body: Value) -> Value {
        let (status, answer) = self.call(token, route, &body);
        assert_eq!(status, 200, "{route}: {answer}");
        answer
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
    }
}

/// A server whose admin is called `root`, with the project `shop`.
pub struct Team {
    pub server: Server,
    pub postgres: Postgres,
    pub root: String,
}

impl Team {
    pub fn start() -> Self {
        let postgres = Postgres::start();
        let root =
            World::without_model().text(&["team", "init", "root", "--database-url", &postgres.url()]).trim().to_owned();
        let server = Server::start(&postgres, "127.0.0.1:0", &[]);
        server.done(&root, "projects/add", json!({"project": "shop"}));
        Self { server, postgres, root }
    }

    /// Returns the token.
    pub fn add(&self, user: &str, level: Option<&str>) -> String {
        let added = self.server.done(&self.root, "users/add", json!({"user": user}));
        self.server.done(&self.root, "members/set", json!({"project": "shop", "user": user, "level": level}));
        added["token"].as_str().unwrap().into()
    }

    pub fn member(&self, user: &str, level: &str) -> World {
        machine(World::new(), &self.server, &self.add(user, Some(level)))
    }
}

/// Its folder is the project `shop`.
pub fn machine(world: World, server: &Server, token: &str) -> World {
    world.text(&["project", "link", "shop"]);
    world.text(&["team", "login", &server.url, "--token", token]);
    world
}
