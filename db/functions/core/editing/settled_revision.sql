create or replace function kernel.settled_revision(target bigint, block bigint, expected_version bigint default null)
returns kernel.revision
language plpgsql stable
as $$
declare
  r kernel.revision := kernel.find_revision(target, block);
begin
  if r.status not in ('done', 'error') then
    raise 'block % is still %', block, r.status
      using errcode = 'KJ408', hint = 'wait for its turn, answer its ask, or stop it with `kj interrupt`';
  elsif r.version > kernel.require_version(target, expected_version) then
    raise 'block % changed at version %, after the version % that you expected', block, r.version, expected_version
      using errcode = 'KJ409', hint = 'see `kj block diff`, then try again with the newer version';
  end if;
  return r;
end $$;

comment on function kernel.settled_revision is
  'The revision of a block that may be changed: not in flight, and no newer than expected.';
