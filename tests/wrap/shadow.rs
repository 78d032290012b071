//! `--shadow` and `shadow`, in production mode.

use serde_json::{Value, json};

use super::client::eventually;
use super::{Client, Desk, Era, fixture, refusal};

#[test]
fn a_shadow_follows_its_file_and_a_broken_one_stops_nothing() {
    let upstream = format!("[upstreams.t]\ncommand = [{}, 'both']", json!(fixture()));
    for (command, server, tool) in [
        ("wrap --name t --shadow next.policy", &[&*fixture(), "both"][..], "echo"),
        ("serve", &[], "t__echo"),
    ] {
        let desk = Desk::new("allow t.*");
        desk.write("gavel.toml", &format!("shadow = 'next.policy'\n{upstream}"));
        desk.write("next.policy", "alow t.*");
        let command = desk.command(&format!("{command} -p a.policy --production"), server);
        let mut client = Client::start(command, Era::Session).greeted();
        let mut reports = |words: &[&str]| {
            assert_eq!(refusal(&client.call(tool, json!(1))), &Value::Null);
            let has_all = |format| {
                let (_, report, _) = desk.run(&format!("report --format {format}"), &[]);
                words.iter().all(|it| report.contains(it))
            };
            ["text", "markdown", "html"].into_iter().all(has_all)
        };
        eventually(|| reports(&["Does not load", "next.policy:1:1"]));
        desk.write("next.policy", "allow t.*\ndeny t.echo");
        eventually(|| {
            reports(&["Where a shadow differs", "stricter", "next.policy:2: deny t.echo"])
        });
        assert!(client.finish().1.contains("THE SHADOW POLICY IS NOT BEING TRIED"));
    }
}
