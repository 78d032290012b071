//! Who gets into the console, and what those who do not can change: nothing.

use super::console_browser::{Browser, FAY, LISTEN, OTHERS, ask, start, tables};
use super::http_site::{ANA, Site, eventually, status};

#[tokio::test]
async fn no_login_an_mcp_token_a_foreign_origin_or_no_csrf_token_changes_nothing() {
    let (_site, gateway) = start().await;
    let approval = ask(&gateway, ANA, 900).await;
    let (fay, gus) = (Browser::of(&gateway, "fay").await, Browser::of(&gateway, "gus").await);
    let before = fay.page("/").await;
    let changed = |change: &dyn Fn(&mut Browser)| {
        let mut browser = fay.clone();
        change(&mut browser);
        browser
    };
    let stranger = changed(&|it| it.cookies.clear());
    let browsers = [
        stranger.clone(),
        changed(&|it| it.cookies.values_mut().for_each(|value| *value = ANA.into())),
        changed(&|it| it.origin = "https://elsewhere.example".into()),
        changed(&|it| it.origin = gateway.base.clone()),
        changed(&|it| it.origin = "null".into()),
        changed(&|it| it.origin.clear()),
        changed(&|it| it.csrf.clear()),
        changed(&|it| it.csrf = gus.csrf.clone()),
    ];
    for path in [&format!("{approval}/approve"), &format!("{approval}/reject"), "/logout"] {
        for browser in &browsers {
            assert_eq!(status(browser.post(path, &[])).await, 403);
        }
        assert_eq!(status(stranger.post(path, &[]).bearer_auth(ANA)).await, 403);
        assert_eq!(status(fay.post(path, &[]).header("host", "rebound.example")).await, 403);
        assert_eq!(status(fay.post(path, &[("reason", &"x".repeat(65 << 10))])).await, 413);
        assert_eq!(status(fay.get(path)).await, 405);
    }
    assert_eq!(fay.page("/").await, before);

    for path in ["/", "/activity", "/activity/a", "/inventory", "/tools", "/policy", "/playground"]
    {
        for token in [ANA, "console secret of fay"] {
            let response = stranger.get(path).bearer_auth(token).send().await.unwrap();
            let header = |name| response.headers()[name].to_str().unwrap();
            assert_eq!([header("location"), header("cache-control")], ["/login", "no-store"]);
            assert!(header("content-security-policy").ends_with("frame-ancestors 'none'"));
        }
    }
    let right = [("user", "fay"), ("secret", "console secret of fay")];
    assert_eq!(status(stranger.post("/login", &right)).await, 403);
    assert_eq!(stranger.clone().log_in("ana", ANA).await.status(), 403);
    assert_eq!(stranger.clone().log_in("gus", "console secret of fay").await.status(), 403);
    assert!(!gateway.log().contains("secret of"));
}

#[tokio::test]
async fn neither_the_cookie_nor_the_address_of_a_session_is_enough() {
    let (_site, gateway) = start().await;
    let approve = ask(&gateway, ANA, 900).await + "/approve";
    let (mut fay, gus) = (Browser::new(&gateway.log()), Browser::of(&gateway, "gus").await);
    let login = fay.log_in("fay", "console secret of fay").await;
    let cookie = login.headers()["set-cookie"].to_str().unwrap();
    assert!(cookie.contains(&format!("; Path={}/;", fay.root)), "{cookie}");
    let (before, key) = (fay.page("/").await, fay.root.strip_prefix("/s/").unwrap());

    let cut_short = fay.root.split_at(fay.root.len() - 1).0;
    let roots = ["", "/s", "/s/x", cut_short, &gus.root].map(|root| (root, &fay.cookies));
    for (root, cookies) in roots.into_iter().chain([(&*fay.root, &gus.cookies)]) {
        let mut other = fay.clone();
        (other.root, other.cookies) = (root.into(), cookies.clone());
        for path in ["/", "/policy", "/nowhere"] {
            let response = other.get(path).send().await.unwrap();
            assert_eq!(response.headers()["location"], "/login", "{root}{path}");
        }
        let form = other.page("/login").await;
        assert!(form.contains("log in again") && !form.contains(key) && !form.contains(&fay.csrf));
        let response = other.post(&approve, &[]).send().await.unwrap();
        assert_eq!(response.status(), 403);
        let page = response.text().await.unwrap();
        assert!(page.contains("Log in again.") && !page.contains(key), "{page}");
    }
    assert_eq!(fay.page("/").await, before);
}

#[tokio::test]
async fn guessing_is_throttled_and_does_not_lock_out_a_known_browser() {
    let (_site, gateway) = start().await;
    let (mut fay, mut guesser) = (Browser::of(&gateway, "fay").await, Browser::new(&gateway.log()));
    eventually(async || guesser.log_in("fay", "a guess").await.status() == 429).await;
    assert_eq!(fay.log_in("fay", "console secret of fay").await.status(), 303);
}

#[tokio::test]
async fn a_logout_or_a_change_to_a_user_ends_the_session() {
    let (site, gateway) = start().await;
    let (gus, hal) = (Browser::of(&gateway, "gus").await, Browser::of(&gateway, "hal").await);
    assert_eq!(status(hal.post("/logout", &[])).await, 303);
    assert_eq!(status(hal.get("/")).await, 303);

    let reload = async |tables: String| {
        let reloads = || gateway.log().matches("reloaded the configuration").count();
        let before = reloads();
        site.configure(&tables);
        eventually(async || reloads() > before).await;
    };
    for next in [FAY.replace("'finance'", ""), FAY.replace("CONSOLE_FAY", "SECRET"), String::new()]
    {
        let fay = Browser::of(&gateway, "fay").await;
        reload(tables(LISTEN, &format!("{next}{OTHERS}"))).await;
        assert_eq!(status(fay.get("/")).await, 303);
        reload(tables(LISTEN, &format!("{FAY}{OTHERS}"))).await;
        assert_eq!((status(fay.get("/")).await, status(gus.get("/")).await), (303, 200));
    }
    reload(tables(LISTEN, "")).await;
    assert_eq!(status(gus.get("/")).await, 303);
}

#[tokio::test]
async fn behind_https_cookies_are_secure_and_only_that_origin_may_post() {
    let site = Site::new(&tables(&format!("{LISTEN}\npublic_url = 'https://gavel.example'"), FAY));
    let gateway = site.start().await;
    let mut fay = Browser::new(&gateway.log());
    assert_eq!(fay.log_in("fay", "console secret of fay").await.status(), 403);
    fay.origin = "https://gavel.example".into();
    let response = fay.log_in("fay", "console secret of fay").await;
    let cookie = response.headers()["set-cookie"].to_str().unwrap();
    assert!(cookie.starts_with("__Secure-gavel-session-443="), "{cookie}");
    assert!(cookie.ends_with("; HttpOnly; SameSite=Strict; Secure"), "{cookie}");
    assert_eq!(status(fay.get("/").header("host", "gavel.example")).await, 200);
}

#[tokio::test]
async fn unsafe_settings_stop_the_start() {
    let with_fay = |other: &str| tables(LISTEN, &format!("{FAY}{other}"));
    let shared =
        format!("[[auth.tokens]]\nenv = 'CONSOLE_FAY'\nuser = 'a'\n[console]\nusers = [{FAY}]");
    for (settings, cause) in [
        (tables(LISTEN, ""), "nobody could log in"),
        (tables("listen = '0.0.0.0:0'", FAY), "needs an https `public_url`"),
        (tables("public_url = 'http://localhost'", FAY), "expected an https URL"),
        (tables("public_url = 'https://a.example/console'", FAY), "with no path"),
        (with_fay("{ env = 'CONSOLE_FAY', user = 'b' }"), "same value as an earlier user's"),
        (with_fay("{ env = 'CONSOLE_GUS', user = 'fay' }"), "the same name"),
        (with_fay("{ env = 'EMPTY', user = 'b' }"), "unset or empty"),
        (shared.replace("CONSOLE_FAY", "ANA"), "same value as one under [auth]"),
        (
            "[[console.users]]\nenv = 'BO'\nuser = 'bo'".into(),
            "gavel.toml:8: a console secret needs",
        ),
    ] {
        Site::new(&settings).assert_will_not_start(cause).await;
    }
}
