//! One program's entry.

/// What a program does with a word. `README.md` says what each means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Data,
    Guess,
    Read,
    Write,
    Edit,
    Remove,
    Into,
    Link,
    Archive,
    Upload,
    Form,
    Fetch,
    Host,
    Download,
    Remote,
    Directory,
    Revision,
    Filter,
    Report,
    Unknown,
    Subcommand,
    Command,
    Line,
    Script,
    Sed,
    Awk,
    Awkfile,
    Variable,
    Export,
    Declare,
    Arithmetic,
    Format,
    Setting,
    Placeholder,
    Name,
    Date,
    Jq,
    Packed,
}

const ROLES: [(&str, Role); 38] = [
    ("data", Role::Data),
    ("guess", Role::Guess),
    ("read", Role::Read),
    ("write", Role::Write),
    ("edit", Role::Edit),
    ("remove", Role::Remove),
    ("into", Role::Into),
    ("link", Role::Link),
    ("archive", Role::Archive),
    ("upload", Role::Upload),
    ("form", Role::Form),
    ("fetch", Role::Fetch),
    ("host", Role::Host),
    ("download", Role::Download),
    ("remote", Role::Remote),
    ("directory", Role::Directory),
    ("revision", Role::Revision),
    ("filter", Role::Filter),
    ("report", Role::Report),
    ("unknown", Role::Unknown),
    ("subcommand", Role::Subcommand),
    ("command", Role::Command),
    ("line", Role::Line),
    ("script", Role::Script),
    ("sed", Role::Sed),
    ("awk", Role::Awk),
    ("awkfile", Role::Awkfile),
    ("variable", Role::Variable),
    ("export", Role::Export),
    ("declare", Role::Declare),
    ("arithmetic", Role::Arithmetic),
    ("format", Role::Format),
    ("setting", Role::Setting),
    ("placeholder", Role::Placeholder),
    ("name", Role::Name),
    ("date", Role::Date),
    ("jq", Role::Jq),
    ("packed", Role::Packed),
];

/// How a program reads its words, where that is not as `getopt_long` does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Style {
    Plain,
    Ordered,
    Words,
    Plus,
    Bundled,
    Strict,
    Open,
    Versioned,
    Forwards,
    Streams,
    Builtin,
    Foreign,
    Nibbles,
    Assigns,
    Cd,
    Pushd,
    Popd,
    Exit,
    Eval,
    Trap,
    Test,
    Shell,
    Find,
    Xargs,
    Nodes,
    Ranges,
    Includes,
}

const STYLES: [(&str, Style); 27] = [
    ("plain", Style::Plain),
    ("ordered", Style::Ordered),
    ("words", Style::Words),
    ("plus", Style::Plus),
    ("bundled", Style::Bundled),
    ("strict", Style::Strict),
    ("open", Style::Open),
    ("versioned", Style::Versioned),
    ("forwards", Style::Forwards),
    ("streams", Style::Streams),
    ("builtin", Style::Builtin),
    ("foreign", Style::Foreign),
    ("nibbles", Style::Nibbles),
    ("assigns", Style::Assigns),
    ("cd", Style::Cd),
    ("pushd", Style::Pushd),
    ("popd", Style::Popd),
    ("exit", Style::Exit),
    ("eval", Style::Eval),
    ("trap", Style::Trap),
    ("test", Style::Test),
    ("shell", Style::Shell),
    ("find", Style::Find),
    ("xargs", Style::Xargs),
    ("nodes", Style::Nodes),
    ("ranges", Style::Ranges),
    ("includes", Style::Includes),
];

#[derive(Clone, Debug, Default)]
pub(crate) struct Entry {
    styles: Vec<Style>,
    pub(crate) options: Vec<Switch>,
    /// Each spelling with the place of its option, sorted.
    spellings: Vec<(&'static str, usize)>,
    pub(crate) operands: Vec<Operand>,
    /// Options that change what the operands are. The last that is given counts.
    pub(crate) modes: Vec<(Vec<&'static str>, Vec<Operand>)>,
    /// Options that stand in for the first operand.
    pub(crate) supplies: Vec<&'static str>,
    /// Options after which all words are operands.
    pub(crate) stops: Vec<&'static str>,
}

/// An option.
#[derive(Clone, Debug)]
pub(crate) struct Switch {
    /// Joined by commas. The first is its name.
    pub(crate) spellings: &'static str,
    /// One for each value that it takes.
    pub(crate) roles: Vec<Role>,
    /// Its value, if any, is in the same word.
    pub(crate) is_attached: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Operand {
    pub(crate) roles: Vec<Role>,
    pub(crate) repeats: bool,
    /// What stands here when no operand does.
    pub(crate) default: Option<&'static str>,
    /// What its roles apply to in its place.
    pub(crate) fixed: Option<&'static str>,
}

impl Switch {
    pub(crate) fn name(&self) -> &'static str {
        self.spellings.split(',').next().unwrap_or_default()
    }
}

fn named<T: Copy>(names: &[(&str, T)], word: &'static str) -> Result<T, &'static str> {
    names.iter().find(|(name, _)| *name == word).map(|&(_, value)| value).ok_or(word)
}

fn roles(text: &'static str) -> Result<Vec<Role>, &'static str> {
    text.split('+').map(|role| named(&ROLES, role)).collect()
}

fn operand(text: &'static str) -> Result<Operand, &'static str> {
    let cut = |text: &'static str, sign| {
        text.split_once(sign).map_or((text, None), |(it, rest)| (it, Some(rest)))
    };
    let (text, default) = cut(text, '=');
    let (names, fixed) = cut(text.trim_end_matches('*'), '@');
    Ok(Operand { roles: roles(names)?, repeats: text.ends_with('*'), default, fixed })
}

impl Entry {
    /// The error is the word that is wrong.
    pub(super) fn parse(
        text: &'static str,
        other: fn(&str) -> Option<&'static Self>,
    ) -> Result<Self, &'static str> {
        let mut entry = Self::default();
        for line in text.lines().filter(|line| !line.starts_with('#')) {
            let mut words = line.split_whitespace();
            match words.next() {
                None => {}
                Some("like") => entry = words.next().and_then(other).ok_or(line)?.clone(),
                Some("style") => {
                    entry.styles = words.map(|it| named(&STYLES, it)).collect::<Result<_, _>>()?;
                }
                Some("operands") => {
                    entry.operands = words.map(operand).collect::<Result<_, _>>()?
                }
                Some("with") => {
                    let options = words.next().ok_or(line)?.split(',').collect();
                    entry.modes.push((options, words.map(operand).collect::<Result<_, _>>()?));
                }
                Some("supplies") => entry.supplies.extend(words),
                Some("stops") => entry.stops.extend(words),
                Some(kind) => {
                    let roles = if kind == "flag" { Vec::new() } else { roles(kind)? };
                    entry.options.extend(words.map(|it| Switch {
                        spellings: it.trim_end_matches('?'),
                        roles: roles.clone(),
                        is_attached: it.ends_with('?'),
                    }));
                }
            }
        }
        let options = entry.options.iter().zip(0..);
        let spellings =
            options.flat_map(|(it, at)| it.spellings.split(',').map(move |it| (it, at)));
        entry.spellings = spellings.collect();
        entry.spellings.sort_unstable();
        let repeated = entry.spellings.array_windows().find(|[a, b]| a.0 == b.0).map(|[a, _]| a.0);
        let mut named =
            entry.modes.iter().flat_map(|it| &it.0).chain(&entry.supplies).chain(&entry.stops);
        let unlisted = named.find(|name| entry.option(name).is_none_or(|it| it.name() != **name));
        match repeated.or(unlisted.copied()) {
            Some(word) => Err(word),
            None => Ok(entry),
        }
    }

    pub(crate) fn is(&self, style: Style) -> bool {
        self.styles.contains(&style)
    }

    pub(crate) fn option(&self, spelling: &str) -> Option<&Switch> {
        let at = self.spellings.binary_search_by_key(&spelling, |(it, _)| it).ok()?;
        self.options.get(self.spellings.get(at)?.1)
    }

    /// The options of which this may be an abbreviation.
    pub(crate) fn abbreviated(&self, start: &str) -> impl Iterator<Item = &Switch> {
        let longer = self.spellings.iter().filter(move |(it, _)| it.starts_with(start));
        longer.filter_map(|&(_, at)| self.options.get(at))
    }
}
