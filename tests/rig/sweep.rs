//! Runs one command again and again, with a fault at each of its file-changing system calls.
//!
//! ```ignore
//! Sweep::of(&repo, &["send", "1", "hello"]).run(Fault::Kill, |ran| { /* what must hold */ });
//! ```
//!
//! Before each run the world's files are put back as they were when `run` was called. The calls
//! are found by a traced run without faults, and `strace -e inject` makes the faults.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::{Path, PathBuf};

use super::command::quote;
use super::{Cmd, Place, Ran, Spot};

/// `?` lets strace pass over the calls that an architecture lacks.
const CALLS: &str = "openat,write,pwrite64,fsync,fdatasync,ftruncate,fchmod,?chmod,fchmodat,\
                     ?rename,?renameat,renameat2,?link,linkat,?symlink,symlinkat,?unlink,unlinkat,\
                     ?mkdir,mkdirat,?rmdir,utimensat";

/// The rig's own folders, and those with sockets, are not put back.
const KEPT: [&str; 5] = ["rig", "bin", "tools", "mux", "run"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// SIGKILL just before the call. A git takes taskpost with it.
    Kill,
    /// SIGKILL for git alone.
    KillGit,
    /// The call fails with this error, such as `ENOSPC`.
    Fail(&'static str),
}

/// strace counts calls for each thread, so one run can only aim at some of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Victim {
    MainThread,
    AnyThread,
    /// The git that taskpost starts with this number, from 1, and its children.
    Git(usize),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Point {
    victim: Victim,
    call: String,
    /// Among the thread's calls of that name, from 1.
    nth: usize,
}

pub struct Sweep {
    spot: Spot,
    words: Vec<String>,
    stdin: Vec<u8>,
    folder: PathBuf,
    /// The first point to take, and the distance to the next.
    sample: (usize, usize),
}

impl Sweep {
    /// `words` are taskpost's arguments.
    pub fn of(place: impl Place, words: &[&str]) -> Self {
        let spot = place.here();
        let folder = spot.world().scratch_file("sweep");
        fs::create_dir_all(folder.join("path")).unwrap();
        let words = words.iter().map(|&word| word.into()).collect();
        let sweep = Self { spot, words, stdin: Vec::new(), folder, sample: (0, 1) };
        sweep.wrap_git();
        sweep
    }

    #[must_use]
    pub fn stdin(self, bytes: impl AsRef<[u8]>) -> Self {
        Self { stdin: bytes.as_ref().into(), ..self }
    }

    /// Takes only one point in `step`, unless `SWEEP_ALL` is set. For a command with very many.
    #[must_use]
    pub fn sample(self, first: usize, step: usize) -> Self {
        if taskpost::internals::env::is_set("SWEEP_ALL") {
            self
        } else {
            Self { sample: (first, step), ..self }
        }
    }

    /// Calls `check` after each faulty run, and tells how many faults were really made. A killed
    /// taskpost's status is 137.
    pub fn run(&self, fault: Fault, mut check: impl FnMut(Ran)) -> usize {
        self.copy_world(self.spot.world().root(), &self.folder.join("saved"));
        let mut made = 0;
        let points = self.points(fault).into_iter().skip(self.sample.0).step_by(self.sample.1);
        for point in thin_out(points.collect()) {
            self.restore();
            let ran = self.faulty(&point, fault).run();
            let log = self.log("fault");
            let mut hits =
                log.lines().filter(|line| line.contains("INJECTED") || line.ends_with("= ?"));
            let hit = hits.next();
            made += usize::from(hit.is_some());
            let told =
                format!("after {fault:?} at {point:?}\n{}\n{ran}", hit.unwrap_or("(missed)"));
            if let Err(panic) = catch_unwind(AssertUnwindSafe(|| check(ran))) {
                eprintln!("{told}");
                resume_unwind(panic);
            }
        }
        self.restore();
        eprintln!("taskpost {}: {made} faults of {fault:?}", self.words[0]);
        made
    }

    /// The file-changing calls of a run without faults, by taskpost and all it starts, in order.
    /// File descriptors show their paths.
    pub fn trace(&self) -> String {
        self.traced(&["-f", "-y", "-s", "200"], "trace").ok();
        self.log("trace")
    }

    fn points(&self, fault: Fault) -> BTreeSet<Point> {
        self.traced(&["-f", "-b", "execve"], "own").env("SWEEP_GIT", "all").ok();
        let mut points = BTreeSet::new();
        if fault != Fault::KillGit {
            let own = self.log("own");
            let main = own.split(' ').next();
            let victim = |thread: &str| {
                if Some(thread) == main { Victim::MainThread } else { Victim::AnyThread }
            };
            points.extend(points_in(&own, victim));
        }
        for number in (1..).take_while(|number| self.folder.join(format!("git{number}")).exists()) {
            points.extend(points_in(&self.log(&format!("git{number}")), |_| Victim::Git(number)));
        }
        points
    }

    fn faulty(&self, Point { victim, call, nth }: &Point, fault: Fault) -> Cmd {
        let what = match fault {
            Fault::Kill | Fault::KillGit => "signal=KILL".into(),
            Fault::Fail(error) => format!("error={error}"),
        };
        let inject = format!("--inject={call}:{what}:when={nth}");
        match victim {
            Victim::MainThread => self.traced(&[&inject], "fault"),
            Victim::AnyThread => self.traced(&["-f", "-b", "execve", &inject], "fault"),
            Victim::Git(number) => self
                .command("taskpost", &[])
                .env("SWEEP_GIT", number.to_string())
                .env("SWEEP_INJECT", inject)
                .env("SWEEP_BOTH", if fault == Fault::Kill { "yes" } else { "" }),
        }
    }

    fn traced(&self, options: &[&str], log: &str) -> Cmd {
        let (calls, log) = (format!("--trace={CALLS}"), self.folder.join(log));
        let strace = [options, &["-qq", &calls, "-o", log.to_str().unwrap(), "taskpost"]].concat();
        self.command("strace", &strace)
    }

    fn command(&self, program: &str, first: &[&str]) -> Cmd {
        for stale in ["count", "fault"] {
            let _ = fs::remove_file(self.folder.join(stale));
        }
        let mut path = self.folder.join("path").into_os_string();
        path.extend([":".as_ref(), self.spot.variable("PATH").unwrap()]);
        let command = self.spot.cmd(program, first).env("PATH", path).stdin(&self.stdin);
        self.words.iter().fold(command, Cmd::arg)
    }

    /// A `git` that numbers its runs, and puts the chosen ones under strace.
    fn wrap_git(&self) {
        let (git, folder) = (quote(which::which("git").unwrap()), quote(&self.folder));
        let script = format!(
            r#"[ -n "$SWEEP_GIT" ] || exec {git} "$@"
            n=0; [ ! -e {folder}/count ] || read n <{folder}/count
            n=$((n + 1)); echo $n >{folder}/count
            case $SWEEP_GIT in all) log=git$n ;; $n) log=fault ;; *) exec {git} "$@" ;; esac
            unset SWEEP_GIT
            strace -f -qq '--trace={CALLS}' $SWEEP_INJECT -o {folder}/$log {git} "$@"
            status=$?
            [ $status != 137 ] || kill -9 ${{SWEEP_BOTH:+$PPID}} $$
            exit $status"#
        );
        let program = self.spot.world().program("sweep-git", &script);
        fs::rename(program, self.folder.join("path/git")).unwrap();
    }

    fn log(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.folder.join(name)).unwrap_or_default()).into()
    }

    fn restore(&self) {
        self.copy_world(&self.folder.join("saved"), self.spot.world().root());
    }

    /// The top folders themselves stay, as running processes may be in them.
    fn copy_world(&self, from: &Path, to: &Path) {
        fs::create_dir_all(to).unwrap();
        for inner in tops(to).iter().flat_map(fs::read_dir).flatten() {
            let inner = inner.unwrap().path();
            fs::remove_file(&inner).or_else(|_| fs::remove_dir_all(&inner)).unwrap();
        }
        let copy = tops(from).iter().fold(self.spot.world().cmd("cp", &["-a"]).cwd("/"), Cmd::arg);
        copy.arg(to).ok();
    }
}

/// Keeps as many points as `SWEEP_AT_MOST` allows, evenly spread, so that each process and each
/// kind of call keeps its share.
fn thin_out(points: Vec<Point>) -> Vec<Point> {
    let Ok(limit) = std::env::var("SWEEP_AT_MOST") else { return points };
    let kept = points.len().min(limit.parse().expect("SWEEP_AT_MOST is a number"));
    (0..kept).map(|index| points[index * points.len() / kept].clone()).collect()
}

fn tops(root: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(root).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| !KEPT.iter().any(|kept| path.ends_with(kept))).collect()
}

/// The calls that changed a file, from a log whose lines start with a thread id.
fn points_in(log: &str, victim: impl Fn(&str) -> Victim) -> Vec<Point> {
    let mut counts = HashMap::new();
    let mut point = |line| {
        let (thread, rest) = str::split_once(line, ' ')?;
        let (call, arguments) = rest.trim_start().split_once('(')?;
        call.bytes().all(|byte| byte.is_ascii_alphanumeric()).then_some(())?;
        let nth = counts.entry((thread, call)).or_insert(0);
        *nth += 1;
        let changes = match call {
            "openat" => arguments.contains("O_CREAT") || arguments.contains("O_TMPFILE"),
            "write" => !arguments.starts_with("1,") && !arguments.starts_with("2,"),
            _ => true,
        };
        let failed = arguments.contains(") = -1 ");
        (changes && !failed).then(|| Point { victim: victim(thread), call: call.into(), nth: *nth })
    };
    log.lines().filter_map(&mut point).collect()
}
