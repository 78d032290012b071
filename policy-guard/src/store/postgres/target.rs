//! Reads a database URL. No error quotes it, since it may hold a password.

use std::{env, fs, net::IpAddr, path::PathBuf, sync::Arc, time::Duration};

use percent_encoding::percent_decode_str;
use rustls::{
    ClientConfig, RootCertStore,
    pki_types::{CertificateDer, pem::PemObject},
};
use tokio_postgres::{
    Config,
    config::{Host, SslMode, TargetSessionAttrs},
};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::store::StoreError;

const POOL_SIZE: usize = 8;

pub(super) struct Target {
    config: Config,
    pub(super) pool_size: usize,
    pub(super) tls: MakeRustlsConnect,
    /// Names the database in messages.
    pub(super) place: PathBuf,
}

fn malformed(why: &str) -> StoreError {
    StoreError::Failed(format!("its URL {why}"))
}

impl Target {
    pub(super) fn parse(url: &str) -> Result<Self, StoreError> {
        let rest = url.strip_prefix("postgres://").or_else(|| url.strip_prefix("postgresql://"));
        let rest = rest.ok_or_else(|| malformed("must start with postgres://"))?;
        // Otherwise part of a password could pass for a host or a user, and so be shown.
        if rest.rsplit_once('@').is_some_and(|(login, _)| login.contains(['@', '/', '?'])) {
            return Err(malformed("must have any @, / or ? in a name or password percent-encoded"));
        }
        let (address, query) = url.split_once('?').unwrap_or((url, ""));
        let (mut mode, mut roots, mut others) = (None, None, Vec::new());
        let mut pool_size = POOL_SIZE;
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            match pair.split_once('=') {
                Some(("sslmode", value)) => mode = Some(value),
                Some(("sslrootcert", path)) => {
                    roots = Some(percent_decode_str(path).decode_utf8_lossy())
                }
                Some(("pool_size", size)) => {
                    let size = size.parse().ok().filter(|size| (1..=64).contains(size));
                    pool_size =
                        size.ok_or_else(|| malformed("must have a pool_size from 1 to 64"))?;
                }
                _ => others.push(pair),
            }
        }
        let mut config: Config =
            format!("{address}?{}", others.join("&")).parse().map_err(|_| {
                malformed("is not postgres://USER:PASSWORD@HOST:PORT/DATABASE with known options")
            })?;
        let mode = match mode {
            None if roots.is_none() && is_local(&config) => SslMode::Disable,
            None | Some("require" | "verify-ca" | "verify-full") => SslMode::Require,
            Some("prefer") => SslMode::Prefer,
            Some("disable") => SslMode::Disable,
            Some(_) => {
                return Err(malformed(
                    "must have an sslmode of disable, prefer, require or verify-full",
                ));
            }
        };
        config.ssl_mode(mode).keepalives_idle(Duration::from_secs(30));
        if config.get_hosts().len() > 1 && !query.contains("target_session_attrs=") {
            config.target_session_attrs(TargetSessionAttrs::ReadWrite);
        }
        if config.get_application_name().is_none() {
            config.application_name("gavel");
        }
        let roots = match mode {
            SslMode::Disable => RootCertStore::empty(),
            _ => trusted(roots.as_deref())?,
        };
        #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds anywhere")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let tls = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .map_err(StoreError::failed)?
            .with_root_certificates(roots)
            .with_no_client_auth();
        Ok(Self { place: place(&config), config, pool_size, tls: MakeRustlsConnect::new(tls) })
    }

    /// For one new connection. A password's file is read each time, so that it can be rotated.
    pub(super) fn config(&self) -> Result<Config, StoreError> {
        let mut config = self.config.clone();
        let variable = |name| env::var_os(name).filter(|it| !it.is_empty());
        if config.get_password().is_some() {
            return Ok(config);
        }
        if let Some(password) = variable("PGPASSWORD") {
            config.password(password.into_encoded_bytes());
        } else if let Some(file) = variable("PGPASSWORD_FILE") {
            let unreadable =
                |error| StoreError::Failed(format!("the file that PGPASSWORD_FILE names: {error}"));
            let text = fs::read_to_string(file).map_err(unreadable)?;
            match text.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']) {
                "" => {
                    return Err(StoreError::failed("the file that PGPASSWORD_FILE names is empty"));
                }
                password => config.password(password),
            };
        }
        Ok(config)
    }
}

fn is_local(config: &Config) -> bool {
    let is_loopback = |host: &Host| match host {
        Host::Tcp(name) => {
            name == "localhost" || name.parse().is_ok_and(|it: IpAddr| it.is_loopback())
        }
        #[cfg(unix)]
        Host::Unix(_) => true,
    };
    config.get_hosts().iter().all(is_loopback)
        && config.get_hostaddrs().iter().all(IpAddr::is_loopback)
}

fn place(config: &Config) -> PathBuf {
    let host = match config.get_hosts().first() {
        Some(Host::Tcp(name)) => name,
        _ => "",
    };
    let port = config.get_ports().first().unwrap_or(&5432);
    format!("postgres://{host}:{port}/{}", config.get_dbname().unwrap_or_default()).into()
}

fn trusted(file: Option<&str>) -> Result<RootCertStore, StoreError> {
    let certificates = match file {
        None | Some("system") => crate::trusted_roots().to_vec(),
        Some(file) => CertificateDer::pem_file_iter(file)
            .and_then(Iterator::collect)
            .map_err(|error| StoreError::Failed(format!("its sslrootcert {file}: {error}")))?,
    };
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(certificates);
    if roots.is_empty() {
        return Err(StoreError::failed(
            "no certificate is trusted; name a PEM file with sslrootcert",
        ));
    }
    Ok(roots)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_this_machine_is_reached_without_tls_by_default() {
        let local = |url: &str| is_local(&url.parse().unwrap());
        assert!(local("postgres://localhost/a") && local("postgres://[::1],127.0.0.1/a"));
        assert!(!local("postgres://localhost,db.example/a"));
        assert!(!local("postgres://localhost/a?hostaddr=192.0.2.1"));
    }

    #[test]
    fn a_bad_url_is_refused_without_its_password() {
        for url in [
            "mysql://u:MARK@localhost/a",
            "postgres://u:a@MARK@localhost/a",
            "postgres://u:MARK/x@localhost/a",
            "postgres://u:MARK",
            "postgres://localhost/a?password=MARK@x",
            "postgres://u:MARK@localhost/a?MARK=1",
            "postgres://u:MARK@localhost/a?sslmode=MARK",
            "postgres://u:MARK@localhost/a?sslrootcert=/no/such/file",
        ] {
            let error = Target::parse(url).err().expect(url);
            assert!(!format!("{error} {error:?}").contains("MARK"), "{error}");
        }
    }
}
