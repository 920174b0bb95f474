//! Runs a server until it is told to stop.

use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use axum::Router;
use axum::serve::ListenerExt;
use futures_util::future::BoxFuture;
use tokio::net::TcpSocket;
use tokio::runtime::Runtime;
use tokio::sync::oneshot;

use crate::platform;

/// How long running requests may go on after a signal.
const GRACE: Duration = Duration::from_secs(10);
/// The standard library's 128 is too few for a burst of clients.
const BACKLOG: u32 = 1024;

pub struct Listener {
    runtime: Runtime,
    socket: tokio::net::TcpListener,
    stop: BoxFuture<'static, ()>,
}

impl Listener {
    pub fn bind(address: SocketAddr) -> io::Result<Self> {
        let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().build()?;
        let _entered = runtime.enter();
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        socket.set_reuseaddr(platform::MAY_REUSE_ADDRESS)?;
        socket.bind(address)?;
        Ok(Self { socket: socket.listen(BACKLOG)?, stop: Box::pin(platform::stop_signal()?), runtime })
    }

    pub fn address(&self) -> io::Result<SocketAddr> {
        self.socket.local_addr()
    }

    #[cfg(feature = "team-server")]
    pub(crate) fn block_on<T>(&self, work: impl Future<Output = T>) -> T {
        self.runtime.block_on(work)
    }

    pub(crate) fn serve(self, router: Router) -> io::Result<()> {
        let Self { runtime, socket, stop } = self;
        let socket = socket.tap_io(|stream| drop(stream.set_nodelay(true)));
        let served = runtime.block_on(async {
            let (stopping, is_stopping) = oneshot::channel();
            let server = axum::serve(socket, router.into_make_service_with_connect_info::<SocketAddr>())
                .with_graceful_shutdown(async {
                    stop.await;
                    tracing::info!("stopping");
                    // It fails only if the server has ended already.
                    stopping.send(()).ok();
                });
            tokio::select! {
                served = server => served,
                () = async { drop(is_stopping.await); tokio::time::sleep(GRACE).await } => Ok(()),
            }
        });
        runtime.shutdown_timeout(GRACE);
        served
    }
}
