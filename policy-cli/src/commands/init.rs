//! `gavel init`: writes a starter policy for a coding agent.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use policy_eval::printable;

use super::Status;
use crate::error::Error;
use crate::output::Output;

const STARTER: &str = include_str!("starter.policy");

/// Write a starter policy for a coding agent
#[derive(clap::Args)]
#[command(after_help = "It never replaces a file.")]
pub(crate) struct Args {
    /// The file to make; - is standard output
    #[arg(value_name = "FILE", default_value = "agent.policy")]
    path: PathBuf,
}

pub(super) fn run(args: &Args, out: &mut Output) -> Result<Status, Error> {
    let path = &args.path;
    if path.as_os_str() == "-" {
        out.write_all(STARTER.as_bytes())?;
        return Ok(Status::Success);
    }
    let failed = |source| Error::Create { path: path.clone(), source };
    let mut file = File::create_new(path).map_err(failed)?;
    if let Err(source) = file.write_all(STARTER.as_bytes()) {
        // Half a policy may allow more.
        let _ = std::fs::remove_file(path);
        return Err(failed(source));
    }
    let name = path.to_string_lossy();
    writeln!(out, "Wrote {}. Read it, then try a command:", printable(&name))?;
    let is_plain = name.chars().all(|it| it.is_alphanumeric() || "_-./".contains(it));
    let name = if is_plain { &name } else { "FILE" };
    writeln!(
        out,
        "  gavel eval -p {name} --explain shell.run cwd=\"$PWD\" home=\"$HOME\" command='cat .env'"
    )?;
    Ok(Status::Success)
}
