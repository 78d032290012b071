//! `gavel serve`, on stdio and over HTTP.

mod auth_issuer;
mod auth_jwt;
mod auth_tokens;
mod console_browser;
mod console_login;
mod console_pages;
mod discovery;
mod discovery_invoke;
mod discovery_model;
mod http_requests;
pub(crate) mod http_site;
mod manifest;
mod on_call;
mod pinning;
mod reload;
pub(crate) mod remote;
mod rig;
mod routing;
mod sharing;
mod telemetry;
mod upkeep;
mod users;
pub(crate) mod web;

use crate::desk::Desk;
use crate::desk::client::{Client, Era, eventually};
