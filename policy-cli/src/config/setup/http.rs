//! The gateway's HTTP settings.

use std::net::{Ipv4Addr, SocketAddr};

use mcp_gateway::{HttpSettings, Surroundings, secure_url};
use policy_guard::{RateLimit, Store};
use toml::Spanned;
use url::{Host, Origin, Url};

use crate::config::Config;
use crate::error::Error;

const DEFAULT_PORT: u16 = 8931;
const DEFAULT_MAX_CONNECTIONS: usize = 10_000;
const DEFAULT_MAX_SESSIONS_PER_PRINCIPAL: usize = 1_000;

impl Config {
    /// Reads secrets and key files. Without `store`, the settings can be checked but not served.
    pub(crate) fn http(&self, store: Option<&Store>) -> Result<Option<HttpSettings>, Error> {
        let Some(table) = &self.keys.http else {
            let cause = "[auth] needs [http]: on stdio there is no token to check";
            let auth = self.keys.auth.as_ref();
            return auth.map_or(Ok(None), |auth| Err(self.source.error(auth.span(), cause)));
        };
        let address = "an IP address and a port, such as \"127.0.0.1:8931\"";
        let listen = self.each(&table.listen, address, |text| text.parse().ok())?.pop();
        let url = "an https URL with no query, such as \"https://mcp.example.com/mcp\"";
        let host = "a host's name alone, such as \"gavel.internal\"";
        let origin = "an origin, such as \"https://app.example.com\"";
        let rate_limit = table.rate_limit.as_ref().zip(store);
        let settings = HttpSettings {
            listen: listen.unwrap_or(SocketAddr::from((Ipv4Addr::LOCALHOST, DEFAULT_PORT))),
            public_url: self.each(&table.public_url, url, parse_public_url)?.pop(),
            hosts: self.each(&table.hosts, host, parse_host)?,
            origins: self.each(&table.origins, origin, parse_origin)?,
            auth: self.auth()?,
            surroundings: Surroundings { cwd: self.cwd()?, context: self.context().clone() },
            rate_limit: rate_limit
                .map(|(rate, store)| RateLimit::new(store.clone(), rate.requests, rate.per.0)),
            max_connections: table.max_connections.map_or(DEFAULT_MAX_CONNECTIONS, usize::from),
            max_sessions_per_principal: (table.max_sessions_per_principal)
                .map_or(DEFAULT_MAX_SESSIONS_PER_PRINCIPAL, usize::from),
        };
        if let Some(listen) = &table.listen {
            let exposure = settings.check_exposure(settings.listen);
            exposure.map_err(|error| self.source.error(listen.span(), error))?;
        }
        Ok(Some(settings))
    }

    pub(super) fn each<'t, T>(
        &self,
        texts: impl IntoIterator<Item = &'t Spanned<String>>,
        expected: &str,
        parse: impl Fn(&str) -> Option<T>,
    ) -> Result<Vec<T>, Error> {
        let error =
            |text: &Spanned<_>| self.source.error(text.span(), format!("expected {expected}"));
        texts.into_iter().map(|text| parse(text.get_ref()).ok_or_else(|| error(text))).collect()
    }
}

fn parse_public_url(text: &str) -> Option<Url> {
    secure_url(text).filter(|url| url.query().is_none() && url.fragment().is_none())
}

/// `*` is valid in a name, where it would be taken for a wildcard and match nothing.
fn parse_host(text: &str) -> Option<Host> {
    Host::parse(text).ok().filter(|_| !text.contains('*'))
}

fn parse_origin(text: &str) -> Option<Origin> {
    let url = Url::parse(text).ok().filter(|_| !text.contains('*'))?;
    let origin = url.origin();
    (url.as_str().strip_suffix('/')? == origin.ascii_serialization()).then_some(origin)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn settings(text: &str) -> Result<Option<HttpSettings>, Error> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        Config::load(Some(file.path()))?.http(None)
    }

    #[test]
    fn the_default_is_loopback() {
        assert!(settings("").unwrap().is_none());
        assert_eq!(settings("[http]").unwrap().unwrap().listen.to_string(), "127.0.0.1:8931");
    }

    #[test]
    fn a_check_reads_the_jwks_afresh() {
        let jwks = tempfile::NamedTempFile::new().unwrap();
        let key = format!(r#"{{"kty":"OKP","crv":"Ed25519","x":"{}"}}"#, "A".repeat(43));
        std::fs::write(&jwks, format!(r#"{{"keys":[{key}]}}"#)).unwrap();
        let jwt = format!("issuer = 'i'\naudience = 'a'\njwks_file = '{}'", jwks.path().display());
        let settings = settings(&format!("[http]\n[auth.jwt]\n{jwt}")).unwrap().unwrap();
        settings.check().unwrap();
        std::fs::write(&jwks, r#"{"keys":[]}"#).unwrap();
        assert!(settings.check().unwrap_err().to_string().contains("no signing key"));
    }

    #[test]
    fn a_mistake_is_an_error_with_its_line() {
        let jwt = |rest| format!("[http]\n[auth.jwt]\nissuer = 'i'\naudience = 'a'\n{rest}");
        for (text, cause) in [
            ("[http]\nlisten = '0.0.0.0:1'", ":2: 0.0.0.0:1 is not a loopback address"),
            ("[http]\nlisten = '[::]:1'", ":2: [::]:1 is not a loopback address"),
            ("[http]\nlisten = '8931'", ":2: expected an IP address"),
            ("[http]\norigins = ['https://*.test']", ":2: expected an origin"),
            ("[http]\norigins = ['https://a.test/page']", ":2: expected an origin"),
            ("[http]\nhosts = ['a.test:80']", ":2: expected a host"),
            ("[http]\npublic_url = 'http://a.test/mcp'", ":2: expected an https URL"),
            ("[http]\nrate_limit = { requests = 0, per = '1m' }", ":2: "),
            ("\n[[auth.tokens]]\nenv = 'A'\nuser = 'a'", ":2: [auth] needs [http]"),
            ("[http]\n[[auth.tokens]]\nenv = 'A'\nuser = ''", ":4: this cannot be empty"),
            ("[http]\n[auth]", ":2: [auth] accepts no token"),
            ("[http]\n[auth.jwt]\nissuer = 'i'", "missing field `audience`"),
            (&jwt(""), ":2: give exactly one of"),
            (&jwt("key_file = 'a'\njwks_file = 'b'"), ":2: give exactly one of"),
            (&jwt("jwks_url = 'http://a.test'"), ":5: the JWKS's URL must be https"),
            (&jwt("jwks_url = 'http://localhost'\nalgorithms = ['HS256']"), ":6: `algorithms`"),
            (&jwt("jwks_url = 'http://localhost'\nalgorithms = []"), ":6: `algorithms`"),
        ] {
            let error = settings(text).err().map(|error| error.to_string()).unwrap_or_default();
            assert!(error.contains(cause), "{text}: {error}");
        }
    }
}
