//! Amazon Resource Names.

use std::fmt;
use std::str::FromStr;

/// `arn:PARTITION:SERVICE:REGION:ACCOUNT:RESOURCE`. The region and account may be empty, and any part may be a pattern.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct Arn {
    pub partition: String,
    pub service: String,
    pub region: String,
    pub account: String,
    pub resource: String,
}

/// What an IAM or STS ARN names.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum PrincipalKind {
    /// A whole account.
    Root,
    Role,
    /// One session of a role. Its ARN omits the role's path.
    Session,
    User,
    Group,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("expected an ARN, such as arn:aws:iam::111122223333:role/deploy")]
pub struct InvalidArn;

impl Arn {
    pub fn principal_kind(&self) -> Option<PrincipalKind> {
        let resource_type = self.resource.split('/').next()?;
        match (self.service.as_str(), resource_type) {
            ("iam", "root") => Some(PrincipalKind::Root),
            ("iam", "role") => Some(PrincipalKind::Role),
            ("iam", "user") => Some(PrincipalKind::User),
            ("iam", "group") => Some(PrincipalKind::Group),
            ("sts", "assumed-role") => Some(PrincipalKind::Session),
            _ => None,
        }
    }

    /// The name of a role, user or group without its path. For a session, its role's name.
    pub fn principal_name(&self) -> Option<&str> {
        let mut segments = self.resource.trim_end_matches('/').split('/').skip(1);
        match self.principal_kind()? {
            PrincipalKind::Root => None,
            PrincipalKind::Session => segments.next().filter(|name| !name.is_empty()),
            _ => segments.last(),
        }
    }

    /// One text for every way of writing a principal. IAM names are unique in an account whatever their path or case,
    /// so `role/team/App` and its session `assumed-role/App/ci` both give `arn:aws:iam::ACCOUNT:role/app`.
    pub fn principal_key(&self) -> Option<String> {
        let resource_type = match self.principal_kind()? {
            PrincipalKind::Root => return None,
            PrincipalKind::Role | PrincipalKind::Session => "role",
            PrincipalKind::User => "user",
            PrincipalKind::Group => "group",
        };
        let name = self.principal_name()?.to_lowercase();
        Some(format!("arn:{}:iam::{}:{resource_type}/{name}", self.partition, self.account))
    }

    /// Whether `text` is a 12-digit account id.
    pub fn is_account_id(text: &str) -> bool {
        text.len() == 12 && text.bytes().all(|byte| byte.is_ascii_digit())
    }
}

impl FromStr for Arn {
    type Err = InvalidArn;

    fn from_str(text: &str) -> Result<Self, InvalidArn> {
        let parts: Vec<_> = text.splitn(6, ':').collect();
        let ["arn", partition, service, region, account, resource] = parts[..] else { return Err(InvalidArn) };
        if partition.is_empty() || service.is_empty() || resource.is_empty() {
            return Err(InvalidArn);
        }
        Ok(Self {
            partition: partition.to_owned(),
            service: service.to_owned(),
            region: region.to_owned(),
            account: account.to_owned(),
            resource: resource.to_owned(),
        })
    }
}

impl fmt::Display for Arn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { partition, service, region, account, resource } = self;
        write!(f, "arn:{partition}:{service}:{region}:{account}:{resource}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn key(text: &str) -> Option<String> {
        text.parse::<Arn>().unwrap().principal_key()
    }

    #[test]
    fn a_resource_keeps_its_colons() {
        let text = "arn:aws-cn:lambda:cn-north-1:111122223333:function:export:live";
        let arn: Arn = text.parse().unwrap();
        assert_eq!((arn.partition.as_str(), arn.resource.as_str()), ("aws-cn", "function:export:live"));
        assert_eq!(arn.to_string(), text);
    }

    #[test]
    fn text_with_too_few_parts_is_no_arn() {
        for text in ["*", "111122223333", "arn:aws:s3:::", "urn:aws:s3:::bucket"] {
            assert_eq!(text.parse::<Arn>(), Err(InvalidArn), "{text}");
        }
    }

    #[test]
    fn a_session_and_its_role_share_a_key_within_one_partition() {
        let role = key("arn:aws:iam::111122223333:role/team/App");
        assert_eq!(role.as_deref(), Some("arn:aws:iam::111122223333:role/app"));
        assert_eq!(key("arn:aws:sts::111122223333:assumed-role/App/ci"), role);
        assert_ne!(key("arn:aws-us-gov:iam::111122223333:role/App"), role);
        assert_ne!(key("arn:aws:iam::111122223333:user/App"), role);
        assert_eq!(key("arn:aws:iam::111122223333:root"), None);
    }

    #[test]
    fn a_session_of_a_nameless_role_has_no_key() {
        assert_eq!(key("arn:aws:sts::111122223333:assumed-role//App/ci"), None);
    }
}
