//! A node's data centre and rack, as Cassandra's snitches find them.

use std::net::IpAddr;

use anyhow::{Context, Result};

use super::document::{Section, Setting};
use super::units::text;
use super::{Args, Reader};

const RACKDC_KEYS: &str = "dc rack dc_suffix prefer_local ec2_naming_scheme ec2_metadata_type \
    ec2_metadata_token_ttl_seconds metadata_url metadata_request_timeout azure_api_version";

impl Reader<'_> {
    pub fn snitch(&mut self, args: &mut Args) -> Result<()> {
        let snitch = self.file.take("endpoint_snitch");
        let Some(snitch) = snitch.filter(|_| !(self.is_given(&["dc"]) && self.is_given(&["rack"]))) else {
            return Ok(());
        };
        let ip = args.broadcast_address.unwrap_or(args.listen);
        let (dc, rack) = match (&*snitch.class()?.0, ip) {
            ("SimpleSnitch", _) => return Ok(()),
            ("GossipingPropertyFileSnitch", _) => self.rackdc(&snitch)?,
            ("PropertyFileSnitch", _) => {
                let path = self.folder.unwrap_or(".".as_ref()).join("cassandra-topology.properties");
                let mut places = Section::from_properties(&path).map_err(|why| snitch.error(why))?;
                let keys = [format!("{ip}:{}", args.storage_port()), ip.to_string(), "default".into()];
                let own = keys.iter().find_map(|key| places.take(key));
                let own = own.ok_or_else(|| snitch.error(format!("{} has no line for {ip}", path.display())))?;
                let split = |text: &str| text.split_once(':').map(|(dc, rack)| (dc.trim().into(), rack.trim().into()));
                own.parse(|text| split(text).context("expected DATA_CENTER:RACK"))?
            }
            ("RackInferringSnitch", IpAddr::V4(ip)) => (ip.octets()[1].to_string(), ip.octets()[2].to_string()),
            (class, _) => return Err(snitch.error(format!("there is no {class} here; pass --dc and --rack"))),
        };
        if !self.is_given(&["dc"]) {
            args.dc = dc;
        }
        if !self.is_given(&["rack"]) {
            args.rack = rack;
        }
        Ok(())
    }

    /// With no cassandra.yaml there is no such file either, and the container image's own stands in for it.
    fn rackdc(&mut self, snitch: &Setting) -> Result<(String, String)> {
        let path = self.folder.map(|folder| folder.join("cassandra-rackdc.properties"));
        let mut file = path.as_deref().filter(|path| path.exists()).map(Section::from_properties).transpose()?;
        let file = file.get_or_insert_default();
        file.check_keys(RACKDC_KEYS)?;
        let mut get = |key: &str, usual: &str| match (self.image.take(key).or(file.take(key)), &path) {
            (Some(setting), _) => setting.parse(text),
            (None, Some(path)) if !self.is_given(&[key]) => {
                Err(snitch.error(format!("it needs `{key}=…` in {}, or --{key}", path.display())))
            }
            (None, _) => Ok(usual.into()),
        };
        let place = (get("dc", "dc1")?, get("rack", "rack1")?);
        self.unused.extend(std::mem::take(file).rest());
        Ok(place)
    }
}
