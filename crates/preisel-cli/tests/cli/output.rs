use crate::{TestDirectory, assert_contains};

#[test]
fn a_failed_run_leaves_the_old_file() {
    let directory = TestDirectory::new();
    directory.write("out.ll", "old");
    directory.run_failing("preisel -S counter.c -o out.ll");
    directory.run_failing("preisel -S -passes=atomic-expand tally.ll -o out.ll");
    assert_eq!(directory.read("out.ll"), "old");
}

#[test]
fn a_full_disk_leaves_the_old_file_and_nothing_else() {
    let directory = TestDirectory::new();
    directory.write_many_functions();
    directory.run_ok("echo old > out.ll; echo old > linked.ll; ln linked.ll other.ll");
    let before = directory.run_ok("ls -A");
    for name in ["out.ll", "linked.ll", "new.ll"] {
        let error = directory.run_failing(&format!("ulimit -f 100; preisel -S many.ll -o {name}"));
        assert_contains(&error, &format!("cannot write '{name}'"));
    }
    assert_eq!(directory.run_ok("cat out.ll linked.ll"), "old\nold\n");
    assert_eq!(directory.run_ok("ls -A"), before);
    if cfg!(target_os = "linux") {
        assert_contains(&directory.run_failing("preisel -S tally.ll > /dev/full"), "cannot write '<stdout>'");
    }
}

#[test]
fn a_kill_in_the_middle_leaves_the_old_file_or_the_new_one() {
    let directory = TestDirectory::new();
    directory.write_many_functions();
    let new = directory.run_ok("preisel -S many.ll");
    // Kill the process as soon as the temporary file appears. If it finishes first, the new file must be complete.
    directory.run(
        "echo old > out.ll; preisel -S many.ll -o out.ll &
         until set -- .preisel-*; [ -e \"$1\" ] || ! kill -0 $!; do :; done; kill -9 $!; wait",
    );
    let actual = directory.read("out.ll");
    assert!(actual == "old\n" || actual == new);
}

#[test]
fn sigterm_leaves_a_linked_file_intact_and_no_temporary_file() {
    let directory = TestDirectory::new();
    directory.write_many_functions();
    let new = directory.run_ok("preisel -S many.ll");
    directory.run_ok("echo old > out.ll; ln out.ll other.ll; cp -p out.ll old.ll");
    let before = directory.run_ok("ls -A");
    // The signal is sent when the temporary file appears, or when the copy into the old file has begun.
    for condition in ["set -- .preisel-*; [ -e \"$1\" ]", "[ out.ll -nt old.ll ]"] {
        let (_, status, _) = directory.run(&format!(
            "preisel -S many.ll -o out.ll & until {condition} || ! kill -0 $!; do :; done; kill $!; wait $!; echo $?"
        ));
        let actual = directory.read("other.ll");
        assert!(actual == new || actual == "old\n" && status == "143\n", "{condition}");
        assert_eq!(directory.run_ok("ls -A"), before);
    }
}

#[test]
fn the_output_may_be_the_input() {
    let directory = TestDirectory::new();
    directory.write_many_functions();
    let expected = directory.run_ok("preisel -S many.ll");
    directory.run_ok("preisel -S many.ll -o many.ll");
    assert!(directory.read("many.ll") == expected);
}

#[test]
fn links_and_permissions_survive() {
    let directory = TestDirectory::new();
    let expected = directory.run_ok("preisel -S tally.ll");
    directory.run_ok(
        "mkdir d; echo old > d/real; chmod 604 d/real; ln -s real d/near; ln -s d/near far; ln -s d/absent dangling
         echo old > short; ln short short2; cp counter.ll long; ln long long2; umask 027
         for name in far dangling short long new; do preisel -S tally.ll -o $name; done
         test -L far && test -L d/near && test -L dangling",
    );
    for name in ["d/real", "d/absent", "short", "short2", "long", "long2", "new"] {
        assert_eq!(directory.read(name), expected, "{name}");
    }
    assert!(directory.run_ok("ls -l d/real").starts_with("-rw----r--"));
    assert!(directory.run_ok("ls -l new").starts_with("-rw-r-----"));
}

#[test]
fn unwritable_output_is_not_replaced() {
    let directory = TestDirectory::new();
    assert_contains(&directory.run_failing("preisel -S tally.ll -o absent/out.ll"), "cannot write 'absent/out.ll'");
    assert_contains(&directory.run_failing("mkdir d; preisel -S tally.ll -o d"), "cannot write 'd'");
    // The superuser bypasses permissions.
    if directory.run_ok("id -u") != "0\n" {
        directory.run_ok("echo old > locked; chmod 444 locked; echo old > d/out; chmod 555 d");
        directory.run_failing("preisel -S tally.ll -o locked");
        directory.run_failing("preisel -S tally.ll -o d/new");
        directory.run_ok("preisel -S tally.ll -o d/out; chmod 755 d");
        assert_eq!(directory.read("locked"), "old\n");
        assert_eq!(directory.read("d/out"), directory.run_ok("preisel -S tally.ll"));
    }
}

#[test]
fn devices_and_pipes_are_written_in_place() {
    let directory = TestDirectory::new();
    let expected = directory.run_ok("preisel -S tally.ll");
    assert_eq!(directory.run_ok("preisel -S tally.ll -o /dev/null; test -c /dev/null"), "");
    assert_eq!(directory.run_ok("preisel -S tally.ll -o /dev/stdout | cat"), expected);
    assert_eq!(directory.run_ok("mkfifo pipe; cat pipe & preisel -S tally.ll -o pipe; wait; test -p pipe"), expected);
    directory.run_ok("echo first > log; preisel -S tally.ll -o /dev/stdout >> log");
    assert_eq!(directory.read("log"), format!("first\n{expected}"));
}

#[test]
fn broken_pipe_is_not_an_error() {
    let directory = TestDirectory::new();
    directory.write_many_functions();
    directory.run_ok("(preisel -S many.ll; echo $? > status) | head -n 1");
    assert_eq!(directory.read("status"), "0\n");
}

#[test]
fn a_descriptor_is_written_at_its_offset_and_only_if_it_is_writable() {
    let directory = TestDirectory::new();
    let expected = directory.run_ok("preisel -S tally.ll");
    directory.run_ok("{ echo first; preisel -S tally.ll -o /dev/stdout; echo last; } > log");
    assert_eq!(directory.read("log"), format!("first\n{expected}last\n"));
    directory.write("read-only", "old");
    assert_contains(&directory.run_failing("preisel -S tally.ll 1< read-only"), "cannot write '<stdout>'");
    assert_contains(
        &directory.run_failing("preisel -S tally.ll -o /dev/fd/3 3< read-only"),
        "cannot write '/dev/fd/3'",
    );
    assert_eq!(directory.read("read-only"), "old");
    if cfg!(target_os = "linux") {
        assert_contains(&directory.run_failing("preisel -S tally.ll >&-"), "cannot write '<stdout>'");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_path_through_a_descriptor_names_an_ordinary_file() {
    let directory = TestDirectory::new();
    for name in ["/proc/self/cwd/out.ll", "/dev/fd/3/out.ll 3< .", "/proc/self/root/$PWD/out.ll"] {
        directory.run_ok(&format!("echo old > out.ll; preisel -S tally.ll -o {name}"));
        assert_eq!(directory.read("out.ll"), directory.run_ok("preisel -S tally.ll"), "{name}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn the_acl_and_extended_attributes_are_neither_lost_nor_inherited() {
    const ACCESS_ACL: &str = "system.posix_acl_access";
    // Tag, permissions and id: the owner and user 12345 may read and write, and the group may not.
    let entries = [(1u16, 6u16, u32::MAX), (2, 6, 12345), (4, 0, u32::MAX), (16, 6, u32::MAX), (32, 0, u32::MAX)];
    let mut acl = 2u32.to_le_bytes().to_vec();
    for (tag, permissions, id) in entries {
        acl.extend([&tag.to_le_bytes()[..], &permissions.to_le_bytes(), &id.to_le_bytes()].concat());
    }
    let directory = TestDirectory::new();
    directory.run_ok("mkdir inheriting; echo old > shared; echo old > inheriting/plain");
    let [shared, inheriting, plain] =
        ["shared", "inheriting", "inheriting/plain"].map(|name| directory.0.path().join(name));
    if let Err(cause) =
        xattr::set(&shared, ACCESS_ACL, &acl).and_then(|()| xattr::set(&shared, "user.origin", b"build"))
    {
        return eprintln!("skipped: the file system has no ACLs or extended attributes: {cause}");
    }
    xattr::set(inheriting, "system.posix_acl_default", &acl).unwrap();
    directory.run_ok("preisel -S tally.ll -o shared && preisel -S tally.ll -o inheriting/plain");
    assert_eq!(directory.read("shared"), directory.run_ok("preisel -S tally.ll"));
    assert_eq!(xattr::get(&shared, ACCESS_ACL).unwrap(), Some(acl));
    assert_eq!(xattr::get(&shared, "user.origin").unwrap().unwrap(), b"build");
    assert_eq!(xattr::get(plain, ACCESS_ACL).unwrap(), None);
}

#[test]
#[cfg(target_os = "linux")]
fn a_bind_mounted_output_is_written_in_place() {
    let directory = TestDirectory::new();
    directory.run_ok("echo old > source; echo hidden > mounted");
    let run_mounted = |line: &str| format!("unshare -rm sh -c 'mount --bind source mounted && {line}'");
    if directory.run(&run_mounted("true")).0 != Some(0) {
        return eprintln!("skipped: this process cannot create a mount namespace");
    }
    directory.run_ok(&run_mounted("preisel -S tally.ll -o mounted"));
    assert_eq!(directory.read("source"), directory.run_ok("preisel -S tally.ll"));
    assert_eq!(directory.read("mounted"), "hidden\n");
}

#[test]
fn a_copy_into_a_linked_file_waits_for_its_lock() {
    let directory = TestDirectory::new();
    let expected = directory.run_ok("preisel -S tally.ll");
    directory.run_ok("echo old > out.ll; ln out.ll other.ll");
    let locked = std::fs::File::options().write(true).open(directory.0.path().join("other.ll")).unwrap();
    rustix::fs::fcntl_lock(&locked, rustix::fs::FlockOperation::LockExclusive).unwrap();
    let mut child = directory.create_command("exec preisel -S tally.ll -o out.ll").spawn().unwrap();
    while directory.run("cat .preisel-*").1 != expected {
        assert_eq!(child.try_wait().unwrap(), None, "the run ended while the file was locked");
    }
    // The holder of the lock writes more than the waiting run will.
    assert_eq!(directory.run_ok("cat other.ll; cat counter.ll >> other.ll"), "old\n");
    drop(locked);
    assert!(child.wait().unwrap().success());
    assert_eq!(directory.read("other.ll"), expected);
}

#[test]
fn no_output_overwrites_another_file_of_the_run() {
    let directory = TestDirectory::new();
    directory.run_ok("ln tally.ll hard.ll; ln -s tally.ll soft.ll; cp tally.ll .count.dot; ln -s new.bc dangling");
    let snapshot = || directory.run_ok("ls -A; cat tally.ll .count.dot targets.toml");
    let before = snapshot();
    for (flags, other) in [
        ("tally.ll -pass-remarks-output=./tally.ll", "the input"),
        ("tally.ll -pass-remarks-output=hard.ll", "the input"),
        ("-pass-remarks-output=soft.ll < tally.ll", "the input"),
        ("tally.ll -pass-remarks-output=dangling -o new.bc", "the remarks file"),
        ("tally.ll -profile=riscv64 -pass-remarks-output=targets.toml", "the profile file"),
        (".count.dot -passes=dot-cfg", "the input"),
    ] {
        assert_contains(&directory.run_failing(&format!("preisel -S {flags}")), &format!("that file is also {other}"));
        assert_eq!(snapshot(), before, "{flags}");
    }
    directory.run_ok("preisel -S tally.ll -pass-remarks-output=/dev/null -o /dev/null");
}
