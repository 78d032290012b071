//! Several `gavel wrap` processes on one store: racing, being killed, and losing the database.

mod contention;
mod crashes;
mod database;
#[path = "../../benches/fresh_database.rs"]
mod fresh_database;
mod grants;
mod outage;
#[cfg(unix)]
mod pooler;
mod site;
mod upgrade;

use self::database::Database;

/// Makes a test for each store of a `fn(Database)`.
macro_rules! on_each_store {
    ($($module:ident::$scenario:ident on $postgres:ident),* $(,)?) => {$(
        mod $scenario {
            use super::{Database, $module::$scenario};

            #[test]
            fn sqlite() {
                $scenario(Database::sqlite());
            }

            #[test]
            #[ignore = "needs PostgreSQL"]
            fn postgres() {
                $scenario(Database::$postgres());
            }
        }
    )*};
}

on_each_store! {
    contention::one_approval_runs_once on shared_postgres,
    contention::a_limit_of_100_lets_100_through on shared_postgres,
    contention::a_call_asked_on_one_process_runs_on_another on shared_postgres,
    grants::a_grant_covers_every_process_until_it_is_revoked_and_passes_no_limit on shared_postgres,
    grants::one_approval_releases_one_waiting_call_and_a_grant_all on shared_postgres,
    crashes::kills_lose_no_approval_and_run_nothing_twice on shared_postgres,
    crashes::a_call_cut_off_has_an_unknown_outcome on shared_postgres,
    upgrade::a_killed_upgrade_loses_nothing on shared_postgres,
    outage::calls_are_refused_until_the_database_is_back on own_postgres,
}
