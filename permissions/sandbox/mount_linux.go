package sandbox

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

const (
	sharedMemory = "/dev/shm"

	// An empty file and an empty folder that nobody may open are mounted over what is hidden.
	// They are made on a mount over /sys, which is taken down again.
	staging     = "/sys"
	emptyFile   = staging + "/file"
	emptyFolder = staging + "/folder"
)

// mount makes the whole tree read-only, and then lays the exceptions over it.
// A later mount hides an earlier one, so they go from what opens to what closes.
func mount(l limits) error {
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return err
	}
	writableTrees, err := copyTrees(l.writable) // while they still are writable
	if err != nil {
		return err
	}
	if err := errors.Join(makeReadOnly("/"), unix.Mount("tmpfs", staging, "tmpfs", 0, "")); err != nil {
		return err
	}
	err = errors.Join(os.WriteFile(emptyFile, nil, 0), os.Mkdir(emptyFolder, 0), makeReadOnly(staging))
	// The command gets shared memory of its own, unless that would hide a path that it needs.
	if isDir(sharedMemory) && len(within([]string{sharedMemory}, slices.Concat(l.writable, l.readable))) == 0 {
		err = errors.Join(err, unix.Mount("tmpfs", sharedMemory, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, ""))
	}
	for i, path := range l.writable {
		err = errors.Join(err, attachTree(writableTrees[i], path))
	}
	for _, path := range l.pinned { // a mount point cannot be renamed
		err = errors.Join(err, bind(path, path))
	}
	for _, path := range l.frozen {
		err = errors.Join(err, bind(path, path), makeReadOnly(path))
	}
	for _, path := range l.covered() {
		err = errors.Join(err, hide(l, path))
	}
	if err == nil && l.tmp != "" {
		err = replaceTmp(l)
	}
	// The current folder is still the one under the new mounts, so it is entered again.
	return errors.Join(err, unix.Unmount(staging, unix.MNT_DETACH), os.Chdir(dir))
}

// replaceTmp comes last, so that what it carries over has all its guards already: other commands can change the
// session's /tmp meanwhile, and a path that leads through it could be made to lead anywhere.
func replaceTmp(l limits) error {
	trees, err := copyTrees(append([]string{l.tmp}, l.carried...))
	if err != nil {
		return err
	}
	for i, path := range append([]string{systemTmp}, l.carried...) {
		err = errors.Join(err, attachTree(trees[i], path))
	}
	return err
}

func hide(l limits, path string) error {
	if shown := l.shownIn(path); len(shown) > 0 {
		return errors.Join(hideExcept(path, shown), makeReadOnly(path))
	}
	if isDir(path) {
		return bind(emptyFolder, path)
	}
	return errors.Join(bind(l.standIn(path, emptyFile), path), makeReadOnly(path))
}

// hideExcept mounts over a folder one that holds only some of the folders below it.
func hideExcept(folder string, shown []string) error {
	trees, err := copyTrees(shown)
	if err != nil {
		return err
	}
	if err := unix.Mount("tmpfs", folder, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=0700"); err != nil {
		return err
	}
	for i, path := range shown {
		err = errors.Join(err, os.MkdirAll(path, 0o700), attachTree(trees[i], path))
	}
	return err
}

// copyTrees opens a detached copy of each path's mounts, which keeps what they allow now.
func copyTrees(paths []string) (trees []int, err error) {
	for _, path := range paths {
		tree, err := unix.OpenTree(unix.AT_FDCWD, path, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		trees = append(trees, tree)
	}
	return trees, nil
}

func attachTree(tree int, path string) error {
	return unix.MoveMount(tree, "", unix.AT_FDCWD, path, unix.MOVE_MOUNT_F_EMPTY_PATH)
}

func bind(from, to string) error { return unix.Mount(from, to, "", unix.MS_BIND|unix.MS_REC, "") }

func makeReadOnly(path string) error {
	return unix.MountSetattr(unix.AT_FDCWD, path, unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})
}
