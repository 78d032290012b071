//! A gateway with a console, and a client that keeps cookies and posts forms as a browser does.

use std::collections::BTreeMap;

use reqwest::{Client, RequestBuilder, Response, redirect};
use serde_json::{Value, json};

use super::http_site::{Gateway, Site, TOKENS, answer, call};

const POLICY: &str = "allow t.*\nask t.echo where args.value > 50 via finance";

pub(super) const FAY: &str = "{ env = 'CONSOLE_FAY', user = 'fay', roles = ['finance'] },";
pub(super) const OTHERS: &str = "
    { env = 'CONSOLE_GUS', user = 'gus', roles = ['finance'], tenant = 'acme' },
    { env = 'CONSOLE_ANA', user = 'ana', roles = ['finance'], tenant = 'acme' },
    { env = 'CONSOLE_HAL', user = 'hal' },";

/// What follows `[http]`. `keys` are those of `[console]`.
pub(super) fn tables(keys: &str, users: &str) -> String {
    let channel = "[channels.finance]\nroles = ['finance']\napprovers = 2";
    format!("{TOKENS}\n{channel}\n[console]\n{keys}\nusers = [{users}]")
}

pub(super) const LISTEN: &str = "listen = '127.0.0.1:0'";

pub(super) async fn start() -> (Site, Gateway) {
    let site = Site::new(&tables(LISTEN, &format!("{FAY}{OTHERS}")));
    site.write("a.policy", POLICY);
    let gateway = site.start().await;
    (site, gateway)
}

/// What gavel says of a call of `echo`; null if it ran.
pub(super) async fn decision(gateway: &Gateway, token: &str, value: u64) -> Value {
    let response = gateway.stateless(token, call("echo", json!(value))).send().await.unwrap();
    answer(response).await["result"]["_meta"]["gavel/decision"].clone()
}

/// The path under which the call's approval is answered.
pub(super) async fn ask(gateway: &Gateway, token: &str, value: u64) -> String {
    format!("/approvals/{}", decision(gateway, token, value).await["approvalId"].as_str().unwrap())
}

pub(super) fn between<'t>(text: &'t str, start: &str, end: &str) -> &'t str {
    let rest = text.split_once(start).unwrap_or_else(|| panic!("no {start} in {text}")).1;
    rest.split_once(end).unwrap().0
}

#[derive(Clone)]
pub(super) struct Browser {
    pub(super) base: String,
    /// The session's own path, which is put before every other but `/login`.
    pub(super) root: String,
    /// Each is left out of a request while it is empty.
    pub(super) origin: String,
    pub(super) csrf: String,
    pub(super) cookies: BTreeMap<String, String>,
    client: Client,
}

impl Browser {
    /// For the console whose address is in `log`.
    pub(super) fn new(log: &str) -> Self {
        #[allow(deprecated, reason = "the provider that gavel uses")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let base = between(log, "console on ", "\n").to_owned();
        let client = Client::builder().no_proxy().redirect(redirect::Policy::none());
        let (root, csrf, cookies) = Default::default();
        Self { origin: base.clone(), base, root, csrf, cookies, client: client.build().unwrap() }
    }

    pub(super) async fn of(gateway: &Gateway, user: &str) -> Self {
        let mut browser = Self::new(&gateway.log());
        assert_eq!(browser.log_in(user, &format!("console secret of {user}")).await.status(), 303);
        browser
    }

    pub(super) async fn log_in(&mut self, user: &str, secret: &str) -> Response {
        let form = self.get("/login").send().await.unwrap();
        self.keep_cookies(&form);
        self.keep_token(&form.text().await.unwrap());
        let response = self.post("/login", &[("user", user), ("secret", secret)]);
        let response = response.send().await.unwrap();
        if response.status() == 303 {
            self.keep_cookies(&response);
            self.root =
                response.headers()["location"].to_str().unwrap().trim_end_matches('/').into();
            self.keep_token(&self.page("/").await);
        }
        response
    }

    fn keep_cookies(&mut self, response: &Response) {
        for line in response.headers().get_all("set-cookie") {
            let (name, value) = between(line.to_str().unwrap(), "", ";").split_once('=').unwrap();
            self.cookies.insert(name.into(), value.into());
        }
    }

    fn keep_token(&mut self, page: &str) {
        self.csrf = between(page, r#"name="csrf" value=""#, "\"").to_owned();
    }

    fn url(&self, path: &str) -> String {
        format!("{}{}{path}", self.base, if path == "/login" { "" } else { &self.root })
    }

    fn cookie(&self) -> String {
        self.cookies.iter().map(|(name, value)| format!("{name}={value}; ")).collect()
    }

    pub(super) fn get(&self, path: &str) -> RequestBuilder {
        self.client.get(self.url(path)).header("cookie", self.cookie())
    }

    pub(super) async fn page(&self, path: &str) -> String {
        let response = self.get(path).send().await.unwrap();
        assert_eq!(response.status(), 200, "{path}");
        response.text().await.unwrap()
    }

    pub(super) fn post(&self, path: &str, fields: &[(&str, &str)]) -> RequestBuilder {
        let mut form = url::form_urlencoded::Serializer::new(String::new());
        form.extend_pairs(fields)
            .extend_pairs((!self.csrf.is_empty()).then_some(("csrf", &self.csrf)));
        let request = self.client.post(self.url(path)).body(form.finish());
        let request = request.header("content-type", "application/x-www-form-urlencoded");
        let request = request.header("cookie", self.cookie());
        if self.origin.is_empty() { request } else { request.header("origin", &self.origin) }
    }
}
