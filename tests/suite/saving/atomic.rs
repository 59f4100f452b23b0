//! A save leaves the old file or the new one.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::Duration;

use efh::ErrorKind;
use efh::prelude::*;

use crate::common::{BitsBits, refusal};
use crate::saving::scratch;

const HIDDEN: [usize; 2] = [300, 400];

#[test]
fn a_killed_save_leaves_a_whole_file() {
    if let Some(path) = std::env::var_os("EFH_SAVE_UNTIL_KILLED") {
        for model in HIDDEN.map(|hidden| BitsBits::new(500, hidden).unwrap()).iter().cycle().take(10_000) {
            model.save(&path).unwrap();
            eprintln!("saved");
        }
        return;
    }
    let (folder, path) = scratch();
    // A temporary file that is left over shows that a kill fell inside a write.
    let interrupted = || std::fs::read_dir(folder.path()).unwrap().count().saturating_sub(1);
    for attempt in (0..300).take_while(|_| interrupted() < 5) {
        let mut saver = Command::new(std::env::current_exe().unwrap());
        saver.args(["a_killed_save", "--nocapture"]).env("EFH_SAVE_UNTIL_KILLED", &path);
        let mut saver = saver.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(saver.stderr.take().unwrap()).lines();
        assert_eq!(lines.next().unwrap().unwrap(), "saved");
        std::thread::sleep(Duration::from_micros(attempt * 1700 % 20_000));
        saver.kill().unwrap();
        saver.wait().unwrap();
        assert!(HIDDEN.contains(&BitsBits::load(&path).unwrap().columns(Side::Hidden)));
    }
    assert_eq!(interrupted(), 5);
}

#[test]
fn a_failed_save_names_the_path_and_leaves_nothing() {
    let ((folder, path), model) = (scratch(), BitsBits::new(2, 2).unwrap());
    for bad in [path.join("inside"), folder.path().to_owned(), "".into()] {
        assert_eq!(refusal(model.save(&bad), ErrorKind::Io).file(), Some(&*bad));
    }
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 0);
}

#[test]
#[cfg(unix)]
fn a_save_keeps_links_and_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let (_folder, path) = scratch();
    let link = path.with_extension("link");
    std::fs::write(&path, "old").unwrap();
    std::fs::set_permissions(&path, PermissionsExt::from_mode(0o640)).unwrap();
    symlink(&path, &link).unwrap();
    BitsBits::new(2, 3).unwrap().save(&link).unwrap();
    assert!(link.is_symlink() && BitsBits::load(&path).is_ok());
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}
