//! An empty database on a PostgreSQL server, which lasts until it is dropped. Needs `psql`.

use std::error::Error;
use std::process::Command;

use url::Url;

pub(crate) struct FreshDatabase {
    pub(crate) url: String,
    name: String,
    server: String,
}

impl FreshDatabase {
    pub(crate) fn on(server: &str) -> Result<Self, Box<dyn Error>> {
        let (name, mut url) = (format!("gavel_{:x}", fastrand::u64(..)), Url::parse(server)?);
        url.set_path(&name);
        execute(server, &format!("CREATE DATABASE {name}"))?;
        Ok(Self { url: url.into(), name, server: server.to_owned() })
    }
}

impl Drop for FreshDatabase {
    fn drop(&mut self) {
        let name = &self.name;
        if let Err(error) = execute(&self.server, &format!("DROP DATABASE {name} (FORCE)")) {
            eprintln!("the database {name} is left behind: {error}");
        }
    }
}

fn execute(server: &str, statement: &str) -> Result<(), Box<dyn Error>> {
    let output = Command::new("psql").args(["--no-psqlrc", "-c", statement, server]).output();
    let output = output.map_err(|error| format!("cannot run psql: {error}"))?;
    if output.status.success() {
        return Ok(());
    }
    Err(String::from_utf8_lossy(&output.stderr).into())
}
