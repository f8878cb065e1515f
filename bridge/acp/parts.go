package acp

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/tenon/tenon/core"
	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/internal/fileuri"
)

var (
	imageTypes = []string{"image/png", "image/jpeg", "image/gif", "image/webp"}
	// lineRange matches the fragment of a URI that names lines, such as L3, L3:9 or L3-L9.
	lineRange = regexp.MustCompile(`^L(\d{1,9})(?:[:-]L?(\d{1,9}))?$`)
)

// partsOf translates a prompt.
func partsOf(blocks []sdk.ContentBlock) (parts []core.Part, err error) {
	for _, b := range blocks {
		var part core.Part
		switch {
		case b.Text != nil:
			part = textPart(b.Text)
		case b.Image != nil:
			part.Image, err = base64.StdEncoding.DecodeString(b.Image.Data)
		case b.ResourceLink != nil:
			part = mention(b.ResourceLink.Uri)
		case b.Resource != nil && b.Resource.Resource.TextResourceContents != nil:
			r := b.Resource.Resource.TextResourceContents
			part = mention(r.Uri)
			part.Text = r.Text
		case b.Resource != nil && b.Resource.Resource.BlobResourceContents != nil:
			r := b.Resource.Resource.BlobResourceContents
			part = mention(r.Uri)
			if r.MimeType != nil && slices.Contains(imageTypes, *r.MimeType) {
				part.Image, err = base64.StdEncoding.DecodeString(r.Blob)
			} else if part.Path == "" {
				part.Text = "[Its content is binary, and is left out.]"
			}
		default:
			return nil, invalid("a prompt may hold text, images, resources and links; send the rest as text")
		}
		if err != nil {
			return nil, invalid("an image of the prompt is not in base64 (%v); attach it again", err)
		}
		parts = append(parts, part)
	}
	return parts, nil
}

// textPart runs "!command" only if the client has marked it as typed by its user. A client may be passing on
// the words of anyone.
func textPart(block *sdk.ContentBlockText) core.Part {
	var meta struct{ Tenon struct{ Shell bool } }
	encoded, _ := json.Marshal(block.Meta) // it was decoded from JSON
	_ = json.Unmarshal(encoded, &meta)     // any other shape is no mark
	if shell, ok := core.Shell(block.Text); ok && meta.Tenon.Shell {
		return shell
	}
	return core.Part{Text: block.Text}
}

// mention reads a URI. One that names no local file is passed on as it is.
func mention(uri string) core.Part {
	path, fragment, ok := fileuri.Parse(uri)
	if !ok {
		return core.Part{URI: uri}
	}
	part := core.Part{Path: path}
	if m := lineRange.FindStringSubmatch(fragment); m != nil {
		part.From, _ = strconv.Atoi(m[1]) // digits
		part.To, _ = strconv.Atoi(m[2])
	}
	return part
}

// blockOf shows a part of a stored prompt again.
func (t *thread) blockOf(part event.Part) sdk.ContentBlock {
	switch {
	case part.Image != "":
		data, err := t.session.Blob(part.Image)
		if err != nil {
			return sdk.TextBlock("[an image that is no longer stored]")
		}
		return sdk.ImageBlock(base64.StdEncoding.EncodeToString(data), part.MIME)
	case part.URI != "":
		return sdk.ResourceLinkBlock(part.URI, part.URI)
	case part.Path != "":
		u := fileuri.Of(part.Path)
		if part.From > 0 {
			u.Fragment = fmt.Sprintf("L%d:%d", part.From, part.To)
		}
		return sdk.ResourceLinkBlock(filepath.Base(part.Path), u.String())
	}
	return sdk.TextBlock(part.Text)
}
