package fleet

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"path"
	"strings"

	"hench/internal/git"
	"hench/internal/proc"
	"hench/internal/slot"
)

const (
	// remoteRefs holds a fleet's refs on the remote. Each is a commit whose
	// message is JSON. The commits that the JSON names are its further parents,
	// so that they are fetched with it. Those commits hold work that has not
	// landed, as plain git that anyone with read access can see.
	//
	// Under it are "repo", the repo's id; "branches/…", the Spec of each
	// branch's run; and "runs/RUN/", with "books" for the shared state,
	// "jobs/…" for each job's results, "late/…" and "archive".
	remoteRefs = "refs/hench/fleet/"
	// mirrorRefs holds a clone's copies of them.
	mirrorRefs = "refs/hench/mirror/"
	// fetchLanes is how many fetches may overlap. Each has its own copies of
	// the refs, since git fails if two fetches move the same ref.
	fetchLanes = 4
	// maxSwaps limits the refs in one push, to keep its command line short.
	maxSwaps = 100

	repoName = "repo"
)

func specName(branch string) string      { return "branches/" + digest(branch) }
func runNames(run string) string         { return "runs/" + run + "/" }
func sharedStateName(run string) string  { return runNames(run) + "books" }
func archiveName(run string) string      { return runNames(run) + "archive" }
func jobName(run string, job int) string { return fmt.Sprintf("%sjobs/%08d", runNames(run), job) }

// RemoteStore is one clone's access to the git remote through which a fleet
// works.
type RemoteStore struct {
	Repo   *git.Repo
	Remote string
	ID     string // the repo's id, which is the same in every clone, whatever URL it has for the remote

	writable  []string
	hooked    bool
	hookApart bool // hench runs the pre-push hook itself, so that the hook gets no token
	mirror    string
	lanes     chan int
	emptyTree git.Hash
}

// OpenRemoteStore connects to a branch's remote, and gives the repo an id if it
// has none. user names this process's copies of the refs, and must be unique in
// the clone. writable lists where a pre-push hook may write.
func OpenRemoteStore(ctx context.Context, repo *git.Repo, branch git.Branch, user string, writable []string) (*RemoteStore, error) {
	remote, _, remoteErr := repo.RemoteOf(ctx, branch)
	config, configErr := repo.Config(ctx)
	emptyTree, err := repo.SaveFiles(ctx, nil)
	s := &RemoteStore{
		Repo: repo, Remote: remote, writable: writable, hooked: repo.HasHook("pre-push", config),
		mirror: mirrorRefs + user + "/", lanes: make(chan int, fetchLanes), emptyTree: emptyTree,
	}
	for lane := range fetchLanes {
		s.lanes <- lane
	}
	if err = cmp.Or(remoteErr, configErr, err); err == nil {
		err = s.identify(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("reach the remote %s: %w\nA fleet needs a remote that every machine can fetch from and push to, refs/hench/ included.", remote, err)
	}
	return s, nil
}

// identify reads the repo's id, which is the hash of a commit that the first
// machine pushes. A fork does not inherit it.
func (s *RemoteStore) identify(ctx context.Context) error {
	var pushErr error
	for range 2 {
		refs, err := s.fetch(ctx, "", repoName)
		s.ID = refs[repoName].Hash.Short()
		if s.ID != "" || err != nil {
			return err
		}
		commit, err := s.write(ctx, "The name of this repo to its fleet", rand.Text(), "")
		if err != nil {
			return err
		}
		if pushErr = s.swap(ctx, git.Swap{Ref: remoteRefs + repoName, To: commit}); pushErr == nil {
			s.ID = commit.Short()
			return nil
		}
	}
	return pushErr
}

// Close drops the clone's copies of the remote's refs.
func (s *RemoteStore) Close() error { return s.Repo.DeleteRefs(context.Background(), s.mirror) }

// tipName is the key under which fetch returns a branch.
const tipName = "tip"

// fetch returns the fleet's refs that start with any of the names. If branch is
// not empty, it also returns that branch, under tipName.
func (s *RemoteStore) fetch(ctx context.Context, branch string, names ...string) (map[string]git.Ref, error) {
	lane := <-s.lanes
	defer func() { s.lanes <- lane }()
	// Each fetch overwrites the copies from the last one, since every ref in
	// the clone slows a fetch down.
	mirror, sources := fmt.Sprintf("%s%d/", s.mirror, lane), map[string]string{}
	for i, name := range names {
		sources[fmt.Sprintf("%s%d/at", mirror, i)] = remoteRefs + name
	}
	if branch != "" {
		sources[mirror+"branch/at"] = git.Branch(branch).Ref()
	}
	var refspecs, folders []string
	for copies, source := range sources { // With a pattern, a missing ref is not an error.
		refspecs = append(refspecs, "+"+source+"*:"+copies+"*")
		folders = append(folders, path.Dir(copies))
	}
	if err := s.Repo.Fetch(ctx, s.Remote, refspecs...); err != nil {
		return nil, err
	}
	refs, err := s.Repo.Refs(ctx, folders...)
	byName := make(map[string]git.Ref, len(refs))
	for _, ref := range refs {
		folder, rest, _ := strings.Cut(strings.TrimPrefix(ref.Name, mirror), "/at")
		if source := sources[mirror+folder+"/at"] + rest; source == git.Branch(branch).Ref() {
			byName[tipName] = ref
		} else if name, ours := strings.CutPrefix(source, remoteRefs); ours {
			byName[name] = ref
		}
	}
	return byName, err
}

// write makes a commit whose message holds a value as JSON. An empty tree
// stands for no files.
func (s *RemoteStore) write(ctx context.Context, subject string, value any, tree git.Hash, parents ...git.Hash) (git.Hash, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return "", err
	}
	return s.Repo.CommitTree(ctx, git.NewCommit{Tree: cmp.Or(tree, s.emptyTree), Also: parents, Message: subject + "\n\n" + string(data), ByHench: true})
}

// writePacked is write for a value that only the run's machines may read.
func (s *RemoteStore) writePacked(ctx context.Context, spec *Spec, subject string, value outlined, tree git.Hash, parents ...git.Hash) (git.Hash, error) {
	packed, err := spec.pack(value)
	if err != nil {
		return "", err
	}
	return s.write(ctx, subject, packed, tree, parents...)
}

// decode reads the value in a message from write. An empty message gives the zero value.
func decode[T any](message string) (value T, err error) {
	if subject, data, _ := strings.Cut(message, "\n\n"); message != "" {
		if err := json.Unmarshal([]byte(data), &value); err != nil {
			return value, fmt.Errorf("read %q from the remote: %w", subject, err)
		}
	}
	return value, nil
}

func (s *RemoteStore) swap(ctx context.Context, swaps ...git.Swap) error {
	var runner proc.Runner
	if s.hookApart {
		if err := s.runPrePush(ctx, swaps...); err != nil {
			return err
		}
	} else if s.hooked { // Git LFS, for example, uploads its files from the hook.
		keeper, err := slot.StartPusher(ctx, s.Repo, s.writable)
		if err != nil {
			return err
		}
		defer keeper.Close()
		runner = keeper
	}
	return s.Repo.SwapRefs(ctx, runner, s.Remote, swaps)
}
