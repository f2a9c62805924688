//! A node from its settings to its stop. It touches nothing that belongs to the whole process, such as the log or signals.

use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use bytesize::ByteSize;
use env::{Durability, Env};
use query::{Database, EndOfService, NodeConfig};

use super::init::{self, Script};
use super::ports::Ports;
use super::process::{MIN_MEMORY, default_memory};
use super::{Args, Invocation, config, node_config, report};

pub struct Launch {
    pub config: NodeConfig,
    pub env: Env,
    pub init: Vec<Script>,
    pub(super) args: Args,
    pub(super) ports: Ports,
    memory: ByteSize,
}

impl Launch {
    /// Reads and checks the settings, certificates and scripts. Nothing is bound or written yet.
    pub fn new(Invocation { mut args, given }: Invocation) -> Result<Self> {
        let unused = config::apply(&mut args, &given)?;
        let memory = args.memory.map_or_else(default_memory, Ok);
        let memory = memory.context("cannot tell how much memory there is; pass --memory")?;
        ensure!(memory >= MIN_MEMORY, "--memory must be at least {MIN_MEMORY}");
        ensure!(
            args.init.is_empty() || args.ephemeral,
            "--init needs --ephemeral, since it would run again on the data of each earlier start; for a data folder, \
             run the script once with `helenus shell -f`"
        );
        let init = args.init.iter().map(|path| Script::read(path)).collect::<Result<_>>()?;
        let ports = Ports::new(&args)?;
        let config = node_config(&args, &ports)?;
        report::log(&config, &unused);

        let durability = if args.ephemeral { Durability::Ephemeral } else { Durability::Synced };
        let mut env = Env::system(durability, usize::try_from(memory.as_u64())?);
        env.descriptors.clients = env.descriptors.clients.min(args.max_clients.unwrap_or(usize::MAX));
        env.network = ports.network.clone();
        Ok(Self { config, env, init, args, ports, memory })
    }

    /// Serves until `stop` completes or the node's service ends. `ready` is called just before the first client is let in.
    pub async fn run(
        self,
        stop: impl Future<Output = ()>,
        ready: impl FnOnce(&Arc<Database>, SocketAddr),
    ) -> Result<()> {
        let Self { mut config, env, init, args, mut ports, memory } = self;
        let mut stop = pin!(stop);
        // The node's tables tell clients its port, which is known only after binding.
        let listener = ports.listen_for_clients()?;
        let (address, metrics) = (listener.address()?, args.monitoring.listen(args.listen)?);
        config.address.set_port(address.port());
        let database = tokio::select! {
            database = Database::open(env, config, args.policy) => database?,
            () = &mut stop => return Ok(()),
        };
        let initialized = tokio::select! {
            outcome = init::run(&database, init) => Some(outcome),
            () = &mut stop => None,
        };
        if !matches!(initialized, Some(Ok(()))) {
            let closed = database.coordinator().shutdown().await;
            return initialized.unwrap_or_else(|| Ok(closed?));
        }

        args.monitoring.watch(&database, metrics);
        tracing::info!("using up to {memory} of memory");
        ready(&database, address);
        let mut end = None;
        let until = async {
            tokio::select! {
                () = &mut stop => {}
                why = database.coordinator().end_of_service() => end = Some(why),
            }
        };
        server::serve(listener, &database, until).await;
        database.coordinator().shutdown().await?;
        match end {
            None => {}
            Some(EndOfService::Stopped) => tracing::info!("an operator has asked this node to stop"),
            Some(EndOfService::Left) => tracing::info!("this node has left its cluster"),
            Some(EndOfService::Abandoned) => bail!("the cluster has been told that this node is dead"),
            Some(EndOfService::Drained) => {
                tracing::info!("drained");
                stop.await;
            }
        }
        Ok(())
    }
}
