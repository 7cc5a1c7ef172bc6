//! CSV files, as spreadsheets save them.

use selvage_connectors::{Input, import};
use serde_json::json;

use crate::estate::{Estate, file, options, refusal};

const ID: &str = "0123456789abcdef0123456789abcdef";

fn users(input: Input) -> Estate {
    let mut options = options();
    options.instance = Some("acme".into());
    Estate::from_imports([import(&[input], &options).unwrap()])
}

#[test]
fn a_table_reads_as_its_json_however_it_was_saved() {
    let row = json!({"sys_id": ID, "user_name": "al", "name": "Zoë, A; \"Al\"", "active": "true"});
    let clean = users(file("sys_user.json", json!({"result": [row]})));
    let table = |separator: &str| {
        let (header, row) =
            (["\"sys_id\"", "user_name", "name", "active"], [ID, " al ", r#""Zoë, A; ""Al""""#, "true"]);
        format!("{}\r\n{}\r\n", header.join(separator), row.join(separator))
    };
    let texts = [
        table(","),
        table("\t"),
        format!("sep=;\n{}", table(";")),
        format!("[Draft] Users, all of them\n,,,\n\n{},,,\n\n", table(",")),
        format!("\u{feff}{0}\u{feff}{0}", table(",")),
    ];
    let utf16 = format!("\u{feff}{}", table("\t")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        assert_eq!(users(Input::new("sys_user.csv", bytes)).entities, clean.entities);
    }
    assert_eq!(users(Input::new("stdin", table(";"))).entities, clean.entities);
    assert_eq!(clean.entities.len(), 1);
}

#[test]
fn a_table_that_could_be_misread_is_refused_with_its_cause() {
    let cases: [(&[u8], &str); 7] = [
        (b"user_name,email\nal,al@example.com\n", "no column of ids"),
        (b"user_name\nal\n", "the list as XML"),
        (b"sys_id,user_name,active\n1,al,true\n2,bo", "line 3: the header has 3 columns and this row has 2"),
        (b"sys_id,name\n1,Smith, Al\n", "line 2: the header has 2 columns and this row has 3"),
        (b"sys_id,name,Name\n1,a,b\n", "two columns are named `name`"),
        (b"sys_id,name\n1,Zo\xEB\n", "Save it as CSV UTF-8"),
        (b"objectId,userPrincipalName,accountEnabled\n1,al,False\n", "az ad user list"),
    ];
    for (bytes, cause) in cases {
        let message = refusal(&[Input::new("export.csv", bytes)]);
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn a_column_may_be_named_in_words_or_capitals() {
    let mut options = options();
    options.instance = Some("acme".to_owned());
    for header in ["SYS_ID,USER_NAME,LOCKED_OUT", "Sys ID,User Name,Locked out", "sys_id,user_name,Locked Out"] {
        let estate = Estate::with(&[Input::new("users.csv", format!("{header}\nabc,al,TRUE\n"))], &options);
        assert_eq!(estate.entity("al")["enabled"], false, "{header}");
    }
}

#[test]
fn what_a_spreadsheet_has_changed_is_refused() {
    let mut options = options();
    options.instance = Some("acme".to_owned());
    for (row, cause) in [("abc;al;FALSCH", "`active` is neither true nor false"), ("1,2E+31;al;true", "a number")] {
        let saved = Input::new("sys_user.csv", format!("sys_id;user_name;active\n{row}\n"));
        let message = import(&[saved], &options).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}
