//! The one answer to which certificate authorities are trusted.

use std::{env, path::Path, sync::LazyLock};

use rustls::pki_types::CertificateDer;
use rustls_native_certs::{load_certs_from_paths, load_native_certs};

/// Where Linux keeps them. The library reads only the variables once either is set.
const SYSTEM_FOLDER: &str = "/etc/ssl/certs";

/// The platform's roots, and those in `SSL_CERT_FILE` and `SSL_CERT_DIR`. Mozilla's stand in for a
/// platform that has none.
pub fn trusted_roots() -> &'static [CertificateDer<'static>] {
    static ROOTS: LazyLock<Vec<CertificateDer<'static>>> = LazyLock::new(|| {
        let (found, mut named) = (load_native_certs(), Vec::new());
        let mut platform = found.certs;
        if ["SSL_CERT_FILE", "SSL_CERT_DIR"].iter().any(|name| env::var_os(name).is_some()) {
            if platform.is_empty() || !found.errors.is_empty() {
                let cause =
                    found.errors.first().map_or("no certificate".to_owned(), ToString::to_string);
                tracing::warn!("SSL_CERT_FILE or SSL_CERT_DIR is not wholly used: {cause}");
            }
            named = std::mem::replace(
                &mut platform,
                load_certs_from_paths(None, Some(Path::new(SYSTEM_FOLDER))).certs,
            );
        }
        if platform.is_empty() {
            platform = webpki_root_certs::TLS_SERVER_ROOT_CERTS.to_vec();
        }
        // One that cannot be parsed would fail a whole client.
        let is_usable =
            |it: &CertificateDer<'_>| rustls::RootCertStore::empty().add(it.clone()).is_ok();
        named.into_iter().chain(platform).filter(is_usable).collect()
    });
    &ROOTS
}
