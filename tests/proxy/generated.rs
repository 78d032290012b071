//! Generated JSON text goes through every route, in both directions.

use fastrand::Rng;

use super::rig::*;
use super::server::Link;
use super::text::{at, members};
use crate::desk::client::Era;

const CASES: u64 = 40;

struct Writer {
    rng: Rng,
    /// The white space that the transport can carry.
    blanks: &'static [&'static str],
}

impl Writer {
    fn pick(&mut self, choices: &[&str]) -> String {
        (*self.rng.choice(choices).unwrap()).to_owned()
    }

    fn spaced(&mut self, text: &str) -> String {
        self.pick(self.blanks) + text + &self.pick(self.blanks)
    }

    fn digits(&mut self) -> String {
        (0..self.rng.usize(1..30)).map(|_| self.rng.digit(10)).collect()
    }

    fn number(&mut self) -> String {
        let (whole, fraction) = (format!("9{}", self.digits()), format!(".{}", self.digits()));
        self.pick(&["", "-"])
            + &self.pick(&["0", "1", "9007199254740993", "18446744073709551616", &whole])
            + &self.pick(&["", "", ".0", ".500", &fraction])
            + &self.pick(&["", "", "", "e0", "E+2", "e-07", "E30"])
    }

    /// `end` keeps the keys of an object apart.
    fn string(&mut self, end: &str) -> String {
        let plain = ["a", "Z", " ", "é", "🎉", "\u{2028}", "{", "]", ",", ":", "NaN", "id"];
        let escapes =
            [r#"\""#, r"\\", r"\/", r"\n", r"\u0000", r"\u00E9", r"\uD83C\udf89", r"\\ud83c"];
        let pieces = [&plain[..], &escapes].concat();
        let text: String = (0..self.rng.usize(..6)).map(|_| self.pick(&pieces)).collect();
        format!("\"{text}{end}\"")
    }

    fn value(&mut self, depth: u8) -> String {
        let count = 0..self.rng.usize(..4);
        match self.rng.u8(..if depth == 0 { 4 } else { 8 }) {
            0 => self.pick(&["null", "true", "false"]),
            1 => self.string(""),
            2 | 3 => self.number(),
            4 => {
                let items = count.map(|_| self.value(depth - 1)).collect();
                format!("[{}]", self.joined(items))
            }
            _ => {
                let members = count.map(|n| (self.string(&format!("#{n}")), self.value(depth - 1)));
                let members = members.collect();
                self.object(members)
            }
        }
    }

    fn joined(&mut self, mut items: Vec<String>) -> String {
        self.rng.shuffle(&mut items);
        Vec::from_iter(items.iter().map(|item| self.spaced(item))).join(",")
    }

    fn object(&mut self, members: Vec<(String, String)>) -> String {
        let member =
            |(key, value): (String, String)| self.spaced(&key) + ":" + &self.spaced(&value);
        let members = members.into_iter().map(member).collect();
        format!("{{{}}}", self.joined(members))
    }

    /// An object of the protocol, with one or two members that it does not define.
    fn extended(&mut self, known: &[(&str, &str)]) -> String {
        let mut all = Vec::from_iter(known.iter().map(|(k, v)| (format!("\"{k}\""), (*v).into())));
        for key in &["\"x-z\"", "\"x-a\""][..self.rng.usize(1..3)] {
            all.push(((*key).to_owned(), self.value(2)));
        }
        self.object(all)
    }

    fn request(&mut self, era: Era) -> String {
        let keys = format!("{{{ERA_KEYS}}}");
        let meta = self.extended(&Vec::from_iter(members(&keys).filter(|_| era == Era::Stateless)));
        let value = self.value(4);
        let arguments = self.object(vec![("\"value\"".into(), value)]);
        let params =
            self.extended(&[("name", "\"$t__echo\""), ("arguments", &arguments), ("_meta", &meta)]);
        let method = ("method", "\"tools/call\"");
        self.extended(&[("jsonrpc", "\"2.0\""), ("id", "$ID"), method, ("params", &params)])
    }

    fn answer(&mut self) -> String {
        let (text, value, meta) = (self.string(""), self.value(4), self.extended(&[]));
        let block = self.extended(&[("type", "\"text\""), ("text", &text)]);
        let (content, data) =
            (format!("[{}]", self.spaced(&block)), self.extended(&[("v", &value)]));
        let result =
            self.extended(&[("content", &content), ("structuredContent", &data), ("_meta", &meta)]);
        self.extended(&[("jsonrpc", "\"2.0\""), ("id", "$ID"), ("result", &result)])
    }
}

/// What must not change, in order: all but ids, prefixes, era keys, line breaks, and the white
/// space of the objects that hold those.
fn essence(object: &str) -> Vec<String> {
    let parts = members(object).flat_map(|(key, value)| match key {
        "jsonrpc" | "id" | "method" | "name" | "resultType" => Vec::new(),
        _ if key.starts_with("io.modelcontextprotocol/") => Vec::new(),
        "params" | "result" | "_meta" => {
            essence(value).iter().map(|part| format!("{key}.{part}")).collect()
        }
        _ => vec![format!("{key}: {}", value.replace(['\r', '\n'], " "))],
    });
    parts.collect()
}

#[track_caller]
fn assert_kept(got: &str, sent: &str) {
    // The envelope is gavel's to lay out.
    let [got_parts, sent_parts] = [got, sent].map(|message| {
        let mut parts = essence(message);
        parts.sort_by_key(|part| part.split(['.', ':']).next().map(str::to_owned));
        parts
    });
    assert_eq!(got_parts, sent_parts, "\nsent {sent}\n got {got}");
}

#[test]
fn what_arrives_is_what_was_sent() {
    const LINE: &[&str] = &["", "", "", " ", "\t ", "\r"];
    const BODY: &[&str] = &["", "", "", " ", "\t ", "\n", "\r\n"];
    const EVENT: &[&str] = &["", "", "", " ", "\t ", "\n"];
    for (number, route) in (0..).zip(every_route()) {
        let mut rig = Rig::start(route, PLAIN);
        for seed in number * CASES..(number + 1) * CASES {
            println!("seed {seed}");
            let blanks = if route.front == Front::Http { BODY } else { LINE };
            let mut writer = Writer { rng: Rng::with_seed(seed), blanks };
            let request = writer.request(route.client);
            writer.blanks = match route.link {
                Link::Pipe => LINE,
                Link::Json => BODY,
                Link::Events | Link::Sse => EVENT,
            };
            let answer = writer.answer();
            rig.server.on("tools/call", &[&answer]);

            let (answered, asked) = (rig.ask(&request), rig.server.last("tools/call"));
            assert_eq!(at(&asked, "params.name"), "\"echo\"");
            assert_kept(&asked, &request);
            assert_kept(&answered, &answer);
            if route.front == Front::Observe {
                let line =
                    |text: &str| rig.prefixed(text).replace("$ID", at(&answered, "id")) + "\n";
                assert_eq!((&asked, &answered), (&line(&request), &line(&answer)));
            } else if route.link == Link::Pipe {
                // Some servers end a line at a carriage return.
                assert!(!asked.contains('\r'), "{asked:?}");
            }
        }
    }
}
