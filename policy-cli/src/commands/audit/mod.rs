//! `gavel audit`: lists, verifies, exports and prunes the audit log.

mod list;

use std::io::{self, Write};
use std::time::{Duration, SystemTime};

use policy_guard::{AuditError, AuditFinding, AuditHead, Verification};

use super::Status;
use crate::error::Error;
use crate::output::{Format, Output, Tone, warn};
use crate::render::write_json_line;
use crate::store::ExistingStore;
use crate::words::number;

/// List, verify, export or prune the audit log
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    store: ExistingStore,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Print the latest entries that match
    #[command(after_help = "Example:\n  gavel audit list --user ana --status denied --since 2h")]
    List(list::Args),
    /// Check the hash chain and print its head; exit 1 on a finding
    Verify {
        /// A head that was printed earlier, to find a log that was cut short or rewritten since
        #[arg(long, value_name = "SEQ:HASH")]
        head: Option<AuditHead>,

        /// How to print the result
        #[arg(long, default_value = "text")]
        format: Format,
    },
    /// Print every entry, as JSON Lines
    Export,
    /// Delete old entries; exit 1, and delete none, if the log does not verify
    #[command(after_help = "Example:\n  gavel audit prune --older-than 90d")]
    Prune {
        #[command(flatten)]
        age: Age,
    },
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
struct Age {
    /// Those from before this time in UTC, such as 2026-01-31 or 2026-01-31T12:00:00Z
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    before: Option<SystemTime>,

    /// Those older than this, such as 90d or 12h
    #[arg(long, value_name = "DURATION", value_parser = humantime::parse_duration)]
    older_than: Option<Duration>,
}

#[derive(serde::Serialize)]
struct Json<'a> {
    intact: bool,
    head: &'a AuditHead,
    entries: u64,
    pruned: u64,
    findings: Vec<FindingJson<'a>>,
}

#[derive(serde::Serialize)]
struct FindingJson<'a> {
    #[serde(flatten)]
    finding: &'a AuditFinding,
    message: String,
}

pub(super) fn run(args: &Args, out: &mut Output) -> Result<Status, Error> {
    let log = args.store.open()?.audit_log();
    match &args.command {
        Command::List(args) => list::run(args, &log, out),
        Command::Verify { head, format } => {
            let report = log.verify(head.as_ref())?;
            match format {
                Format::Text => write_text(&report, out),
                Format::Json => write_json(&report, out),
            }?;
            Ok(if report.is_intact() { Status::Success } else { Status::Found })
        }
        Command::Export => {
            log.export(out)?;
            Ok(Status::Success)
        }
        Command::Prune { age } => match log.prune(age.cutoff()) {
            Err(error @ AuditError::Unverified(_)) => {
                warn(error);
                Ok(Status::Found)
            }
            pruned => {
                writeln!(out, "pruned {}", entries(pruned?))?;
                Ok(Status::Success)
            }
        },
    }
}

impl Age {
    fn cutoff(&self) -> SystemTime {
        let ago = self.older_than.and_then(|age| SystemTime::now().checked_sub(age));
        self.before.or(ago).unwrap_or(SystemTime::UNIX_EPOCH)
    }
}

fn parse_time(text: &str) -> Result<SystemTime, &'static str> {
    humantime::parse_rfc3339_weak(text)
        .or_else(|_| humantime::parse_rfc3339(&format!("{text}T00:00:00Z")))
        .map_err(|_| "write a time in UTC, such as 2026-01-31 or 2026-01-31T12:00:00Z")
}

fn entries(count: u64) -> String {
    format!("{} {}", number(count), if count == 1 { "entry" } else { "entries" })
}

/// A head is printed only for an intact log, since no other is worth keeping.
fn write_text(report: &Verification, out: &mut Output) -> io::Result<()> {
    for finding in report.findings() {
        writeln!(out, "{finding}")?;
    }
    let (read, pruned) = (entries(report.entries()), number(report.pruned()));
    if report.is_intact() {
        let label = out.paint(Tone::Good, "intact");
        writeln!(out, "{label}: {read}, {pruned} pruned\nhead: {}", report.head())
    } else {
        let label = out.paint(Tone::Bad, "not verified");
        writeln!(out, "{label}: {read}, {pruned} pruned")
    }
}

fn write_json(report: &Verification, out: &mut Output) -> io::Result<()> {
    let findings = report.findings().iter();
    let json = Json {
        intact: report.is_intact(),
        head: report.head(),
        entries: report.entries(),
        pruned: report.pruned(),
        findings: findings.map(|it| FindingJson { finding: it, message: it.to_string() }).collect(),
    };
    write_json_line(out, &json)
}
