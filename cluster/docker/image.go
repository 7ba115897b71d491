package docker

import (
	"archive/tar"
	"bytes"
	"context"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"strings"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/testcontainers/testcontainers-go"

	"lockbench/cluster"
)

//go:embed Dockerfile
var buildContext embed.FS

// The base is Debian's own image, unless `make images` has bootstrapped one.
const debianBase, bootstrappedBase = "debian:bookworm-slim", "lockbench-base:bookworm"

// EnsureImage returns the image for the software, which it builds the first
// time. The tag is a digest of the recipe, so a changed one is built anew.
func (r Runtime) EnsureImage(ctx context.Context, software cluster.Software) (string, error) {
	if r.Image != "" {
		return r.Image, nil
	}
	engine, err := connect(ctx)
	if err != nil {
		return "", err
	}
	defer engine.Close()
	dockerfile, err := buildContext.ReadFile("Dockerfile")
	if err != nil {
		return "", err
	}
	packages := strings.Join(software.Packages, " ")
	repo, tag := "lockbench-"+software.Backend, fmt.Sprintf("%.6x", sha256.Sum256(append(dockerfile, packages...)))
	image := repo + ":" + tag
	if _, err := engine.ImageInspect(ctx, image); !cerrdefs.IsNotFound(err) {
		return image, err
	}

	if r.OnBuild != nil {
		r.OnBuild(image)
	}
	base := debianBase
	if _, err := engine.ImageInspect(ctx, bootstrappedBase); err == nil {
		base = bootstrappedBase
	}
	var archive, log bytes.Buffer
	files := tar.NewWriter(&archive)
	if err := errors.Join(files.AddFS(buildContext), files.Close()); err != nil {
		return "", err
	}
	provider, err := testcontainers.NewDockerProvider()
	if err != nil {
		return "", err
	}
	defer provider.Close()
	_, err = provider.BuildImage(ctx, &testcontainers.ContainerRequest{FromDockerfile: testcontainers.FromDockerfile{
		ContextArchive: bytes.NewReader(archive.Bytes()),
		Repo:           repo,
		Tag:            tag,
		BuildArgs:      map[string]*string{"BASE": &base, "PACKAGES": &packages},
		BuildLogWriter: &log,
		KeepImage:      true,
	}})
	if err != nil {
		const quoted = 600
		return "", fmt.Errorf("build %s: %w\n%s\nWhere no registry can be reached, `make images` makes the Debian base with debootstrap",
			image, err, log.Bytes()[max(0, log.Len()-quoted):])
	}
	return image, nil
}
