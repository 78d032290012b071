//! What the ranking knows of English and of computing. None of it is about any one tool.

use std::{
    collections::{HashMap, HashSet},
    sync::LazyLock,
};

use super::words::stem;

const STOP_WORDS: &str = "a about above after again also am an and another any anything are as at \
    be because been before being below between both but by can could d did didn do does doesn doing don \
    down during each either else even ever for from further had has have having he her here him \
    his how if in inside instead into is isn it its just let like ll m may might more most much \
    must need no nor not now of off on once one only onto or other our out over please re really \
    s she should so some something still such t than thanks that the their them then there these \
    they this those through to too under until up us ve very via want was we were when whether \
    while why will with within without would yet you your";

/// They break ties, but cannot make a tool fit.
const MINOR_WORDS: &str = "all every everything i me mine my myself new what where which who";

/// Words that introduce a value, as in "a folder named reports".
const NAMING_WORDS: &str = "called named titled saying";

const ABBREVIATIONS: &str = "arg=argument,auth=authentication,config=configuration,db=database,\
    del=delete,dep=dependency,desc=description,dir=directory,doc=document,env=environment,\
    img=image,info=information,ls=list,mkdir=create directory,mr=merge request,msg=message,\
    mv=move,org=organization,param=parameter,pkg=package,pr=pull request,repo=repository,\
    rm=remove,stat=statistics,vuln=vulnerability";

/// In each line of these tables, a word before the colon may stand for any other word of the line.
const READING_VERBS: &str = "\
    get read show view fetch display see retrieve print inspect download load: list details
    list enumerate browse: get show
    search find lookup look locate query grep: list
    check tell give describe: get read show
    what which: list get show";

const WRITING_VERBS: &str = "\
    create make new: add write
    add append attach insert put post leave: create
    write save store record persist: create add
    update edit change modify set alter replace adjust: write
    delete remove erase drop destroy discard wipe purge clear forget:
    run execute trigger start launch invoke:
    cancel stop abort kill:
    send submit publish: post
    upload: push write";

const OTHER_WORDS: &str = "\
    open: create read
    rename: move update name title
    close reopen: update state
    undo revert reset restore rollback:
    copy clone duplicate fork:
    compare diff difference:
    combine merge join:
    link connect relate associate relation relationship:
    subscribe watch follow subscription:
    unsubscribe mute ignore silence unwatch: subscription
    reply respond answer: comment
    approve accept: review
    assign assignee:
    switch checkout:
    remember memorize recall: memory
    directory folder:
    issue ticket bug:
    image picture photo screenshot: media
    user person people account profile: member
    who: user member
    i me my mine myself:
    all every everything entire whole:
    several many multiple batch bulk:
    latest newest recent last:
    history log:
    information details metadata:
    status state:
    size big large:
    tree hierarchy structure:
    ci pipeline build: workflow job
    vulnerability cve: security advisory alert
    secret credential password:
    organization company:
    note fact observation:
    message mail email:
    meeting appointment event: calendar
    error failure exception fail:
    permission access allow permit:
    version release:
    child sub:";

/// What a verb asks for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Intent {
    Read,
    Write,
}

#[derive(Default)]
pub(super) struct Meaning {
    /// Set for a verb that says nothing of what is acted on.
    pub(super) intent: Option<Intent>,
    /// Stems.
    pub(super) synonyms: Vec<String>,
}

static MEANINGS: LazyLock<HashMap<String, Meaning>> = LazyLock::new(|| {
    let mut meanings = HashMap::<_, Meaning>::new();
    let (read, write) = (Some(Intent::Read), Some(Intent::Write));
    for (table, intent) in [(READING_VERBS, read), (WRITING_VERBS, write), (OTHER_WORDS, None)] {
        for (words, also) in table.lines().filter_map(|line| line.split_once(':')) {
            let all = || words.split_whitespace().chain(also.split_whitespace()).map(stem);
            for word in words.split_whitespace().map(stem) {
                let meaning = meanings.entry(word.clone()).or_default();
                meaning.intent = meaning.intent.or(intent);
                meaning.synonyms.extend(all().filter(|other| *other != word));
            }
        }
    }
    meanings
});

pub(super) fn meaning(stem: &str) -> Option<&'static Meaning> {
    MEANINGS.get(stem)
}

/// The words that have synonyms.
pub(super) fn vocabulary() -> impl Iterator<Item = &'static str> {
    [READING_VERBS, WRITING_VERBS, OTHER_WORDS].into_iter().flat_map(super::words::runs)
}

pub(super) fn is_stop_word(word: &str) -> bool {
    static ALL: LazyLock<HashSet<&str>> = LazyLock::new(|| STOP_WORDS.split(' ').collect());
    ALL.contains(word)
}

pub(super) fn is_minor(word: &str) -> bool {
    MINOR_WORDS.split(' ').any(|minor| minor == word)
}

pub(super) fn introduces_value(word: &str) -> bool {
    NAMING_WORDS.split(' ').any(|naming| naming.eq_ignore_ascii_case(word))
}

/// What an abbreviation, or its plural, stands for. Any other word stands for itself.
pub(super) fn spelt_out(word: &str) -> impl Iterator<Item = &str> {
    static ALL: LazyLock<HashMap<&str, &str>> =
        LazyLock::new(|| ABBREVIATIONS.split(',').filter_map(|it| it.split_once('=')).collect());
    let long = ALL.get(word).or_else(|| ALL.get(word.strip_suffix('s')?));
    long.copied().unwrap_or(word).split(' ')
}
