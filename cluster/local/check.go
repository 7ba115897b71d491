package local

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"time"

	"lockbench/cluster"
)

// Check says whether the software is installed, new enough and able to run.
func (r Runtime) Check(ctx context.Context, software cluster.Software) error {
	_, err := r.Version(ctx, software)
	return err
}

// Version is Check, and also returns the installed version if the programs tell it.
func (Runtime) Version(ctx context.Context, software cluster.Software) (string, error) {
	programs, err := locate(software)
	if err != nil {
		return "", err
	}
	version, err := software.CheckVersion(programs, func(command []string) ([]byte, error) { return try(ctx, "/", command) })
	if err != nil {
		return "", fmt.Errorf("%w; install another, or use --runtime docker", err)
	}
	return version, checkTempDir(ctx)
}

func locate(software cluster.Software) (cluster.Programs, error) {
	if software.Image != "" {
		return nil, fmt.Errorf("%s runs from the image %s, which needs the docker runtime", software.Backend, software.Image)
	}
	programs, err := software.Locate()
	if err != nil {
		return nil, fmt.Errorf("%s is not installed: %w; install it (on Debian: apt-get install %s) or use --runtime docker",
			software.Backend, err, strings.Join(software.Packages, " "))
	}
	return programs, nil
}

// checkTempDir tries the way to the nodes' folders with a program that anyone can
// run: the error of a start names the program, also where the folder is the cause.
func checkTempDir(ctx context.Context) error {
	_, err := try(ctx, os.TempDir(), []string{"/bin/sh", "-c", ":"})
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("the servers%s cannot enter the temporary folder %s: %w; "+
			"set TMPDIR to another, or use --runtime docker", whoRuns(), os.TempDir(), failure.Err)
	}
	return err
}

// try returns the output of a short command, run as a node would be.
func try(ctx context.Context, dir string, command []string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	var output bytes.Buffer
	cmd := nodeCommand(dir, command, nil)
	cmd.Stdout, cmd.Stderr = &output, &output
	err := cmd.Start()
	if err == nil {
		defer context.AfterFunc(ctx, func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) })()
		err = cmd.Wait()
	}
	if err != nil {
		return nil, fmt.Errorf("the command%s failed with %w and said %.300q", whoRuns(), err, bytes.TrimSpace(output.Bytes()))
	}
	return output.Bytes(), nil
}

// whoRuns is a clause for errors that root would not expect.
func whoRuns() string {
	if os.Geteuid() == 0 {
		return ", run as the user nobody,"
	}
	return ""
}
