//! A compiled policy, and its decisions.

use std::{
    fs::File,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    io::Read,
    path::{Path, PathBuf},
};

use policy_guard::{
    PolicyBuilder, Verdict,
    policy_eval::{self, MAX_POLICY_BYTES, Request, RuleKind},
};
use pyo3::{exceptions::PyTypeError, prelude::*};

use crate::{
    errors::{PolicyError, RequestError, raise},
    json,
};

/// The name and the text of each layer.
pub(crate) struct Layers(Vec<(String, String)>);

impl Layers {
    pub(crate) fn read(paths: &[PathBuf]) -> PyResult<Self> {
        let layer = |path: &PathBuf| match read_text(path) {
            Ok(text) => Ok((path.display().to_string(), text)),
            Err(error) => {
                Err(raise::<PolicyError>(format!("cannot read {}: {error}", path.display())))
            }
        };
        paths.iter().map(layer).collect::<PyResult<_>>().map(Self)
    }

    fn builder(&self) -> PolicyBuilder {
        let add =
            |builder: PolicyBuilder, (name, text): &(String, String)| builder.layer(name, text);
        self.0.iter().fold(PolicyBuilder::default(), add)
    }

    fn compile(&self) -> PyResult<policy_eval::Policy> {
        self.builder().host_enforces_limits().build().map_err(raise::<PolicyError>)
    }

    pub(crate) fn compile_for_guard(&self) -> PyResult<policy_eval::Policy> {
        let policy = self.compile()?;
        match policy.empty_layer().and_then(|layer| self.names().nth(layer)) {
            Some(name) => Err(raise::<PolicyError>(format!("{name} is empty: it has no rule"))),
            None => Ok(policy),
        }
    }

    pub(crate) fn digest(&self) -> u64 {
        BuildHasherDefault::<DefaultHasher>::new().hash_one(&self.0)
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(name, _)| &**name)
    }
}

fn read_text(path: &Path) -> std::io::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_POLICY_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > MAX_POLICY_BYTES {
        return Err(std::io::ErrorKind::FileTooLarge.into());
    }
    String::from_utf8(bytes).map_err(|_| std::io::Error::other("it is not UTF-8 text"))
}

/// Compiled rules. A policy never changes, so threads can share it.
///
/// `name` stands for the text in errors and decisions.
#[pyclass(frozen, module = "gavel")]
pub(crate) struct Policy {
    pub(crate) layers: Layers,
    compiled: policy_eval::Policy,
    has_limits: bool,
}

#[pymethods]
impl Policy {
    #[new]
    #[pyo3(signature = (text, name = "<policy>"))]
    fn new(py: Python<'_>, text: String, name: &str) -> PyResult<Self> {
        py.detach(|| Self::of(Layers(vec![(name.to_owned(), text)])))
    }

    /// Compiles files as layers: each is decided alone, and the strictest verdict wins.
    #[staticmethod]
    #[pyo3(signature = (*paths))]
    fn from_files(py: Python<'_>, paths: Vec<PathBuf>) -> PyResult<Self> {
        if paths.is_empty() {
            return Err(PyTypeError::new_err("from_files() needs at least one path"));
        }
        py.detach(|| Self::of(Layers::read(&paths)?))
    }

    /// Decides a request, such as `{"action": "git.push", "user": "ana", "args": {...}}`.
    ///
    /// It keeps no totals, so a policy with a `limit` is an error unless `ignore_limits` is true.
    #[pyo3(signature = (request, *, ignore_limits = false))]
    fn decide(&self, request: &Bound<'_, PyAny>, ignore_limits: bool) -> PyResult<Decision> {
        if self.has_limits && !ignore_limits {
            let advice = "Give the policy to a Guard, or pass ignore_limits=True.";
            let limits = self.layers.builder().build();
            limits.map_err(|error| raise::<PolicyError>(format!("{error}\n\n{advice}")))?;
        }
        let request = json::read(request, "the request")?;
        let decision = self.compiled.decide_value(&request).map_err(raise::<RequestError>)?;
        Ok(Decision {
            verdict: decision.verdict(),
            unsure: decision.is_unsure(),
            rule: decision.rule().map(Rule::from),
            reason: decision.reason().map(Into::into),
        })
    }

    /// The decision, with each statement that covers the action and the result of each test.
    fn explain<'py>(&self, request: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let (py, request) = (request.py(), json::read(request, "the request")?);
        let request = Request::from_value(&request).map_err(raise::<RequestError>)?;
        let explanation = self.compiled.explain(&request);
        let mut all = serde_json::json!(explanation.decision());
        let more = [
            ("doubts", serde_json::json!(self.compiled.doubts(&request))),
            ("channels", serde_json::json!(self.compiled.channels(&request))),
            ("limits", serde_json::json!(self.compiled.limits(&request))),
            ("rules", serde_json::json!(explanation.rules())),
            ("steps", serde_json::json!(explanation.steps())),
        ];
        if let Some(all) = all.as_object_mut() {
            all.extend(more.map(|(key, value)| (key.to_owned(), value)));
        }
        json::to_python(py, &all)
    }

    fn __repr__(&self) -> String {
        format!("<gavel.Policy {:?}>", Vec::from_iter(self.layers.names()))
    }
}

impl Policy {
    fn of(layers: Layers) -> PyResult<Self> {
        let compiled = layers.compile()?;
        let has_limits = compiled.rules().any(|rule| rule.kind() == RuleKind::Limit);
        Ok(Self { layers, compiled, has_limits })
    }
}

/// A verdict, and the statement that gave it.
#[pyclass(frozen, module = "gavel")]
pub(crate) struct Decision {
    verdict: Verdict,
    /// Whether the deciding rule was unsure. `Policy.explain` says why.
    #[pyo3(get)]
    unsure: bool,
    /// The deciding rule or default, or `None` if none applies.
    #[pyo3(get)]
    rule: Option<Rule>,
    /// The deciding rule's `because`.
    #[pyo3(get)]
    reason: Option<String>,
}

#[pymethods]
impl Decision {
    /// "allow", "ask" or "deny".
    #[getter]
    fn verdict(&self) -> &'static str {
        self.verdict.as_str()
    }

    /// Whether the verdict is "allow".
    #[getter]
    fn allowed(&self) -> bool {
        self.verdict == Verdict::Allow
    }

    // Any object is true by default, so `if policy.decide(...)` would let every call through.
    fn __bool__(&self) -> PyResult<bool> {
        Err(PyTypeError::new_err("a Decision is neither true nor false: test its `allowed`"))
    }

    fn __repr__(&self) -> String {
        let rule = self.rule.as_ref().map_or_else(|| "no rule".to_owned(), Rule::__str__);
        format!("<gavel.Decision {} by {rule}>", self.verdict())
    }
}

/// A statement of a policy.
#[pyclass(frozen, get_all, module = "gavel")]
#[derive(Clone)]
pub(crate) struct Rule {
    file: String,
    line: u32,
    text: String,
}

#[pymethods]
impl Rule {
    fn __str__(&self) -> String {
        policy_eval::printable(&format!("{}:{}: {}", self.file, self.line, self.text)).into_owned()
    }

    fn __repr__(&self) -> String {
        format!("<gavel.Rule {}>", self.__str__())
    }
}

impl From<&policy_eval::Rule> for Rule {
    fn from(rule: &policy_eval::Rule) -> Self {
        Self { file: rule.file().into(), line: rule.line(), text: rule.text().into() }
    }
}
