use std::io::{Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::Stdio;

use crate::{TestDirectory, assert_contains};

#[test]
fn truncating_a_mapped_input_is_an_error() {
    let directory = TestDirectory::new();
    directory.write_many_functions();
    directory.write("a.ll", directory.read("many.ll") + "define i8 @invalid() {\n  %a = add i8 %a, 1\n  ret i8 %a\n}");
    // The dump overfills the pipe. Once it is drained, the error of `verify` is looked up in the mapping.
    let line = "exec preisel -disable-output -disable-verify '-passes=print<uniformity>,verify' a.ll";
    let mut child = directory.create_command(line).stderr(Stdio::piped()).spawn().unwrap();
    child.stderr.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    directory.write("a.ll", "");
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    let errors = String::from_utf8_lossy(&output.stderr);
    assert_contains(errors.lines().last().unwrap(), "error: cannot read 'a.ll': the file was truncated");
}

#[test]
fn an_unreadable_standard_input_is_an_error() {
    let directory = TestDirectory::new();
    assert_contains(&directory.run_failing("preisel -S 0> write-only"), "cannot read '<stdin>'");
    if cfg!(target_os = "linux") {
        assert_contains(&directory.run_failing("preisel -S <&-"), "cannot read '<stdin>'");
    }
}

#[test]
fn non_blocking_streams_carry_the_whole_module() {
    let directory = TestDirectory::new();
    directory.write_many_functions();
    let [(mut input, child_input), (mut output, child_output)] = [(); 2].map(|()| UnixStream::pair().unwrap());
    let [child_input, child_output] = [child_input, child_output].map(|stream| {
        stream.set_nonblocking(true).unwrap();
        OwnedFd::from(stream)
    });
    let mut child =
        directory.create_command("exec preisel -S").stdin(child_input).stdout(child_output).spawn().unwrap();
    input.write_all(directory.read("many.ll").as_bytes()).unwrap();
    drop(input);
    // Small reads let the writer fill the socket.
    let (mut actual, mut buffer) = (Vec::<u8>::new(), [0; 16]);
    while let length @ 1.. = output.read(&mut buffer).unwrap() {
        actual.extend(&buffer[..length]);
    }
    assert!(child.wait().unwrap().success());
    assert!(actual == directory.run_ok("preisel -S < many.ll").as_bytes());
}
