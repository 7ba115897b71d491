package docker

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io"
	"strings"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/cpuguy83/dockercfg"
	"github.com/distribution/reference"
	"github.com/moby/moby/api/pkg/authconfig"
	"github.com/moby/moby/api/types/registry"
	"github.com/moby/moby/client"
	"github.com/moby/moby/client/pkg/jsonmessage"

	"lockbench/cluster"
)

//go:embed Dockerfile
var buildContext embed.FS

// The base is Debian's own image, unless `make images` has bootstrapped one.
const debianBase, bootstrappedBase = "debian:bookworm-slim", "lockbench-base:bookworm"

// EnsureImage returns the image for the software, which it builds the first
// time. The tag is a digest of the recipe, so a changed one is built anew.
func (r Runtime) EnsureImage(ctx context.Context, software cluster.Software) (string, error) {
	engine, err := connect(ctx)
	if err != nil {
		return "", err
	}
	defer engine.Close()
	return r.ensureImage(ctx, engine, software)
}

func (r Runtime) ensureImage(ctx context.Context, engine *client.Client, software cluster.Software) (string, error) {
	if image := cmp.Or(r.Image, software.Image); image != "" {
		return image, pull(ctx, engine, image)
	}
	dockerfile, err := buildContext.ReadFile("Dockerfile")
	if err != nil {
		return "", err
	}
	packages := strings.Join(software.Packages, " ")
	image := fmt.Sprintf("lockbench-%s:%.6x", software.Backend, sha256.Sum256(append(dockerfile, packages...)))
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
	if err = pull(ctx, engine, base); err == nil {
		err = build(ctx, engine, image, map[string]*string{"BASE": &base, "PACKAGES": &packages})
	}
	if err != nil {
		return "", fmt.Errorf("build %s: %w\n"+
			"Where no registry can be reached, `make images` makes the Debian base with debootstrap", image, err)
	}
	return image, nil
}

func build(ctx context.Context, engine *client.Client, image string, args map[string]*string) error {
	var archive, log bytes.Buffer
	files := tar.NewWriter(&archive)
	if err := errors.Join(files.AddFS(buildContext), files.Close()); err != nil {
		return err
	}
	options := client.ImageBuildOptions{Tags: []string{image}, BuildArgs: args, Remove: true, ForceRemove: true}
	result, err := engine.ImageBuild(ctx, &archive, options)
	if err != nil {
		return err
	}
	defer result.Body.Close()
	if err := jsonmessage.DisplayStream(result.Body, &log); err != nil {
		const quoted = 600
		return fmt.Errorf("%w\n%s", err, log.Bytes()[max(0, log.Len()-quoted):])
	}
	return nil
}

// pull fetches an image that the engine lacks.
func pull(ctx context.Context, engine *client.Client, image string) error {
	if _, err := engine.ImageInspect(ctx, image); !cerrdefs.IsNotFound(err) {
		return err
	}
	progress, err := engine.ImagePull(ctx, image, client.ImagePullOptions{RegistryAuth: login(image)})
	if err == nil {
		defer progress.Close()
		err = jsonmessage.DisplayStream(progress, io.Discard)
	}
	if err != nil {
		return fmt.Errorf("pull %s: %w", image, err)
	}
	return nil
}

// login is what `docker login` has stored for the image's registry. Most images
// need none, so whether it matters that there is none is for the pull to say.
func login(image string) string {
	name, err := reference.ParseNormalizedNamed(image)
	if err != nil {
		return ""
	}
	user, secret, _ := dockercfg.GetRegistryCredentials(dockercfg.ResolveRegistryHost(reference.Domain(name)))
	auth := registry.AuthConfig{Username: user, Password: secret}
	if user == "" {
		auth = registry.AuthConfig{IdentityToken: secret}
	}
	encoded, _ := authconfig.Encode(auth) // strings always encode
	return encoded
}
