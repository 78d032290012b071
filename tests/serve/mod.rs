//! `gavel serve`, on stdio and over HTTP.

mod auth_issuer;
mod auth_jwt;
mod auth_tokens;
mod http_requests;
mod http_site;
mod manifest;
mod remote;
mod web;

use crate::desk::Desk;
use crate::desk::client::{Client, Era, eventually};
