//! Letting a client in, and making the role that the first client logs in as.

use std::net::IpAddr;

use cluster::OpenError;
use cql::auth::User;
use env::Env;
use model::auth::{Role, RoleEdit, Roles, Secret};
use model::error::ErrorKind;
use model::{CqlError, CqlResult};

use super::passwords::Passwords;
use super::throttle::Throttle;
use crate::database::Database;

pub(crate) const FIRST_SUPERUSER: &str = "cassandra";
const NO_PASSWORD: &str =
    "there are no roles yet, so set HELENUS_SUPERUSER_PASSWORD to a password for the role cassandra";

pub(crate) struct Door {
    pub(super) passwords: Passwords,
    pub(super) throttle: Throttle,
}

impl Door {
    pub(crate) fn new(env: &Env) -> Self {
        Self { passwords: Passwords::new(env), throttle: Throttle::new() }
    }
}

impl Database {
    /// Checks what a client at this address has sent in AUTH_RESPONSE. It may take seconds, and may be dropped.
    pub async fn log_in(&self, client: IpAddr, token: &[u8]) -> CqlResult<User> {
        let ((name, password), Door { passwords, throttle }) = (credentials(token)?, self.door());
        let name = String::from_utf8_lossy(name).into_owned();
        let attempt = throttle.attempt(client, &name).await;
        let role = self.coordinator().roles().get(&name).cloned();
        let hash = role.as_ref().and_then(|role| role.hash.as_ref());
        let is_right = hash.is_some_and(|hash| passwords.is_proven(password, hash)) || {
            let _turn = throttle.turn_to_hash(client).await;
            passwords.verify(password, hash).await
        };
        // The password may have been changed during the wait.
        match self.coordinator().roles().get(&name) {
            Some(&Role { id, can_login, hash: ref latest, .. }) if is_right && latest.as_ref() == hash => {
                attempt.pass();
                if can_login {
                    Ok(User { name, id })
                } else {
                    Err(refusal(format!("{name} is not permitted to log in")))
                }
            }
            _ => {
                // A name that is no role's may be a password in the wrong field.
                let logged = role.map_or("an unknown role".into(), |_| format!("role {name:?}"));
                tracing::warn!("{client} has failed to log in as {logged}");
                Err(refusal(format!("Provided username {name} and/or password are incorrect")))
            }
        }
    }

    /// Does nothing if the cluster has any role. Waits for a majority of its nodes otherwise.
    pub(crate) async fn make_first_superuser(&self, password: Option<Secret>) -> Result<(), OpenError> {
        let coordinator = self.coordinator();
        let hash = match password.filter(|Secret(password)| !password.is_empty()) {
            _ if !coordinator.roles().is_empty() => return Ok(()),
            Some(password) => self.door().passwords.hash(&password).await,
            None if coordinator.nodes().len() == 1 => return Err(OpenError::Superuser(NO_PASSWORD.into())),
            // Another node may be about to make it, and need this one's vote.
            None => {
                tracing::warn!("nobody can log in: {NO_PASSWORD}, on any node");
                return Ok(());
            }
        };
        let id = self.env().random.u64();
        let role = Role { id, is_superuser: true, can_login: true, hash: Some(hash), ..Role::default() };
        let put = |roles: &Roles| roles.is_empty().then(|| RoleEdit::Put(FIRST_SUPERUSER.into(), role.clone()));
        loop {
            match coordinator.alter_roles(|roles, _| Ok(put(roles).into_iter().collect())).await {
                Err(error) if matches!(error.kind(), ErrorKind::Unavailable { .. }) => {
                    tracing::info!("waiting for a majority of the nodes, to make the role {FIRST_SUPERUSER}");
                }
                done => return done.map_err(|error| OpenError::Superuser(error.to_string())),
            }
        }
    }
}

/// SASL's PLAIN: a role to act as, which Cassandra ignores, the role's name and its password, with NULs between.
fn credentials(token: &[u8]) -> CqlResult<(&[u8], &[u8])> {
    match Vec::from_iter(token.splitn(4, |&byte| byte == 0))[..] {
        [_, _, _, _] => {
            Err(refusal("Credential format error: username or password is empty or contains NUL(\\0) character"))
        }
        [_] | [.., []] => Err(refusal("Password must not be null")),
        [_, name @ [_, ..], password] => Ok((name, password)),
        _ => Err(refusal("Authentication ID must not be null")),
    }
}

fn refusal(message: impl Into<String>) -> CqlError {
    CqlError::new(ErrorKind::BadCredentials, message)
}
