//! A guard's settings.

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
    time::Duration,
};

use policy_eval::{Policy, Rule};

use crate::{
    Approvals, BuildError, Channel, Clock, CredentialProvider, Event, Guard, Mode, Safeguards,
    Store,
    approvals::DEFAULT_CHANNEL,
    event::Listeners,
    guard::Shared,
    inventory::{Settings, Shadow},
    janitor::Janitor,
    reload::Loaded,
    safeguards::Connections,
};

/// Builds a [`Guard`]; see [`Guard::builder`].
#[derive(Debug)]
#[must_use]
pub struct GuardBuilder {
    policy: Policy,
    mode: Mode,
    store: Option<Store>,
    channels: Vec<Channel>,
    clock: Clock,
    keeps_numbers: bool,
    allows_undeclared: bool,
    safeguards: Vec<(String, Safeguards)>,
    connections: Connections,
    listeners: Listeners,
    is_short_lived: bool,
    retention: Option<Duration>,
    origin: Option<String>,
    shadow: Option<Policy>,
}

impl Guard {
    /// A guard with the default settings, which keeps its state in memory.
    ///
    /// # Errors
    /// As for [`GuardBuilder::build`].
    pub fn new(policy: Policy) -> Result<Self, BuildError> {
        Self::builder(policy).build()
    }

    /// Starts a guard with other settings. It enforces limits, so the policy may be compiled with
    /// `host_enforces_limits()`.
    pub fn builder(policy: Policy) -> GuardBuilder {
        GuardBuilder::new(policy)
    }
}

impl GuardBuilder {
    fn new(policy: Policy) -> Self {
        let (mode, store, channels, clock, safeguards, connections) = Default::default();
        Self {
            policy,
            mode,
            store,
            channels,
            clock,
            keeps_numbers: true,
            allows_undeclared: false,
            safeguards,
            connections,
            listeners: Listeners::default(),
            is_short_lived: false,
            retention: None,
            origin: None,
            shadow: None,
        }
    }

    /// Sets the mode. To observe with no policy, give one with no layers.
    pub fn mode(mut self, mode: Mode) -> Self {
        self.mode = mode;
        self
    }

    /// Keeps approvals, limits, the audit log and an inventory of the calls in `store`. Without
    /// one there is no inventory, and the rest is kept in memory.
    pub fn store(mut self, store: Store) -> Self {
        self.store = Some(store);
        self
    }

    /// Tries `policy` beside the one in force; see [`Guard::set_shadow`].
    pub fn shadow(mut self, policy: Policy) -> Self {
        self.shadow = Some(policy);
        self
    }

    /// Adds a channel for `via` to name. The channel `default` is there unless you give your own.
    pub fn channel(mut self, channel: Channel) -> Self {
        self.channels.push(channel);
        self
    }

    /// Sets safeguards for the calls whose action or tool matches `actions`, in which `*` matches
    /// any run of characters. All that match [combine](Safeguards::or): an invocation's own come
    /// first, then names, then patterns in the order given.
    pub fn safeguards(mut self, actions: impl Into<String>, safeguards: Safeguards) -> Self {
        self.safeguards.push((actions.into(), safeguards));
        self
    }

    /// Adds a connection for [`Safeguards::connection`] to name, in place of any of that name.
    pub fn connection(
        mut self,
        name: impl Into<String>,
        provider: impl CredentialProvider,
    ) -> Self {
        self.connections.insert(name.into(), provider);
        self
    }

    /// Calls `listener` for each [`Event`], on the thread where it happens, so it must be quick.
    pub fn on_event(mut self, listener: impl Fn(Event<'_>) + Send + Sync + 'static) -> Self {
        self.listeners.0.push(Arc::new(listener));
        self
    }

    /// For a guard that lives for one call, such as a hook's. It starts no thread: its futures
    /// block while they wait for the store, and it writes its inventory when it is dropped.
    pub fn short_lived(mut self) -> Self {
        self.is_short_lived = true;
        self
    }

    /// Prunes the audit entries that are older than `age`, at start and then every hour. An
    /// observer and a short-lived guard prune nothing.
    pub fn retention(mut self, age: Duration) -> Self {
        self.retention = Some(age);
        self
    }

    /// Names this configuration among those that share a store. A guard
    /// [reviews](Guard::review_approvals) only the approvals and grants of its own. The default
    /// is the names of the policy's files.
    pub fn origin(mut self, name: impl Into<String>) -> Self {
        self.origin = Some(name.into());
        self
    }

    /// Sets the clock, for a test.
    pub fn clock(mut self, clock: Clock) -> Self {
        self.clock = clock;
        self
    }

    /// Leaves the range and median of numeric arguments out of the inventory. They are real
    /// values, such as the largest amount paid.
    pub fn without_numbers(mut self) -> Self {
        self.keeps_numbers = false;
        self
    }

    /// Lets through arguments that a call's schema does not declare. An argument that the handler
    /// ignores can then satisfy an `allow`, and one in another letter case can miss a `deny`.
    pub fn allow_undeclared_arguments(mut self) -> Self {
        self.allows_undeclared = true;
        self
    }

    /// Builds the guard. In observe mode it logs a warning that nothing is enforced, unless it is
    /// short-lived.
    ///
    /// # Errors
    /// When a channel or a connection is missing or unusable, or production mode's conditions
    /// are not met.
    pub fn build(self) -> Result<Guard, BuildError> {
        let Self { policy, mode, store, channels, clock, keeps_numbers, allows_undeclared, .. } =
            self;
        let (mut safeguards, connections) = (self.safeguards, self.connections);
        safeguards.sort_by_key(|(actions, _)| actions.contains('*'));
        let mut named = safeguards.iter().filter_map(|(_, it)| it.connection.as_ref());
        if let Some(connection) = named.find(|name| !connections.has(name)).cloned() {
            return Err(BuildError::UnknownConnection { connection });
        }
        let is_short_lived = self.is_short_lived;
        let observing = mode == Mode::Observe;
        let inventory =
            store.is_some().then_some(Settings { observing, keeps_numbers, is_short_lived });
        let store = store.unwrap_or_else(Store::memory);
        let store = if is_short_lived { store.blocking() } else { store };
        if mode == Mode::Production && !store.is_durable() {
            return Err(BuildError::VolatileStore);
        }
        let channels = by_name(channels)?;
        let mut asked = safeguards.iter().flat_map(|(_, it)| &it.channels).filter(|_| !observing);
        if let Some(channel) = asked.find(|name| !channels.contains_key(*name)).cloned() {
            return Err(BuildError::BadChannel { channel, flaw: "it is not configured" });
        }
        let origin = self.origin.unwrap_or_else(|| {
            Vec::from_iter(BTreeSet::from_iter(policy.rules().map(Rule::file))).join("\n")
        });
        let loaded = Loaded::new(
            policy,
            mode,
            &channels,
            inventory.map(|it| (&store, it)),
            Default::default(),
        )?;
        if self.shadow.is_some() && inventory.is_none() {
            tracing::warn!(
                "the shadow policy is not being tried: the guard has no store to record it in"
            );
        }
        loaded.shadow.set(self.shadow.map(Shadow::new));
        if observing && !is_short_lived {
            tracing::warn!("observe mode: nothing is enforced, and every call runs");
        }
        let approvals = Approvals { store: store.clone(), clock: clock.clone() };
        let janitor = |approvals| match is_short_lived {
            true => Janitor::WhenDropped(approvals),
            false => Janitor::start(approvals, self.retention),
        };
        let shared = Shared {
            loaded: Arc::new(loaded).into(),
            mode,
            origin,
            may_wait: !observing && channels.values().any(|it| !it.wait.is_zero()),
            channels,
            allows_undeclared,
            safeguards,
            connections,
            validators: Default::default(),
            inventory,
            clock,
            _janitor: (!observing).then(|| janitor(approvals)),
            listeners: self.listeners,
            store,
        };
        Ok(Guard { shared: Arc::new(shared) })
    }
}

fn by_name(channels: Vec<Channel>) -> Result<HashMap<String, Channel>, BuildError> {
    let mut named = HashMap::new();
    for channel in channels {
        let name = channel.terms.name.clone();
        if let Some(flaw) =
            channel.flaw().or(named.contains_key(&name).then_some("it is given twice"))
        {
            return Err(BuildError::BadChannel { channel: name, flaw });
        }
        named.insert(name, channel);
    }
    named.entry(DEFAULT_CHANNEL.into()).or_insert_with(|| Channel::new(DEFAULT_CHANNEL));
    Ok(named)
}
