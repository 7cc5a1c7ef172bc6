//! MongoDB in a container.

use anyhow::Result;
use testcontainers::bollard::models::{PortBinding, ResourcesUlimits};
use testcontainers::core::WaitFor;
use testcontainers::runners::AsyncRunner;
use testcontainers::{GenericImage, ImageExt};

use super::{OPEN_FILES, Server, initiate};

const PORT: u16 = 27017;

pub(super) async fn start(options: &[&str]) -> Result<Server> {
    let container = GenericImage::new("mongo", "8.0")
        .with_wait_for(WaitFor::message_on_stdout("Waiting for connections"))
        .with_cmd(options.to_vec())
        .with_host_config_modifier(|host| {
            // The server has no password, so it must not be published beyond loopback.
            let loopback = PortBinding { host_ip: Some("127.0.0.1".to_owned()), host_port: None };
            host.publish_all_ports = Some(false);
            host.port_bindings = Some([(format!("{PORT}/tcp"), Some(vec![loopback]))].into());
            let limit = Some(OPEN_FILES.cast_signed());
            host.ulimits = Some(vec![ResourcesUlimits { name: Some("nofile".to_owned()), soft: limit, hard: limit }]);
        })
        .start()
        .await?;
    let uri = initiate(container.get_host_port_ipv4(PORT).await?, &format!("127.0.0.1:{PORT}")).await?;
    Ok(Server { uri, _owner: Box::new(container) })
}
