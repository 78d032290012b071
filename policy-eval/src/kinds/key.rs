//! What a key says of its value.

/// `main` is a path under `file_path`, and `/etc` is none under `content`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    /// A file or a directory.
    Path,
    /// A URL.
    Url,
    /// Something to run.
    Code,
    /// Free text.
    Prose,
    /// A password or a token.
    Credential,
    /// The value's shape decides.
    Other,
}

/// `page_token` and `sort_key` are not among them.
const CREDENTIALS: [&str; 9] = [
    "token",
    "accesstoken",
    "authtoken",
    "apitoken",
    "refreshtoken",
    "apikey",
    "accesskey",
    "secretkey",
    "privatekey",
];

impl Meaning {
    /// Goes by the key's last word, in snake, kebab or camel case.
    pub fn of(key: &str) -> Self {
        let mut buffer = [0; 16];
        let Some(word) = buffer.get_mut(..last_word(key).len()) else { return Self::Other };
        word.copy_from_slice(last_word(key));
        word.make_ascii_lowercase();
        match &*word {
            b"path" | b"paths" | b"filepath" | b"file" | b"files" | b"filename" | b"filenames"
            | b"dir" | b"directory" | b"directories" | b"folder" | b"cwd" | b"workdir"
            | b"source" | b"destination" | b"src" | b"dst" | b"dest" => Self::Path,
            b"url" | b"urls" => Self::Url,
            b"command" | b"commands" | b"cmd" | b"script" | b"code" | b"sql" | b"argv" => {
                Self::Code
            }
            b"content" | b"contents" | b"text" | b"string" | b"str" | b"body" | b"message"
            | b"description" | b"title" | b"prompt" | b"query" | b"pattern" | b"patterns" => {
                Self::Prose
            }
            b"password" | b"passwd" | b"passphrase" | b"secret" | b"authorization" | b"apikey" => {
                Self::Credential
            }
            b"token" | b"key" if is_credential(key) => Self::Credential,
            _ => Self::Other,
        }
    }
}

fn last_word(key: &str) -> &[u8] {
    let bytes = key.as_bytes();
    let starts_word = |pair: &[u8]| match pair {
        [b'_' | b'-', _] => true,
        [before, byte] => before.is_ascii_lowercase() && byte.is_ascii_uppercase(),
        _ => false,
    };
    let start = bytes.windows(2).rposition(starts_word).map_or(0, |at| at + 1);
    bytes.get(start..).unwrap_or_default()
}

fn is_credential(key: &str) -> bool {
    let letters = || key.bytes().filter(u8::is_ascii_alphabetic).map(|it| it.to_ascii_lowercase());
    CREDENTIALS.iter().any(|name| letters().eq(name.bytes()))
}
