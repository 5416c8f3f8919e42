create or replace function kernel.lock_draft(target bigint, expected_version bigint)
returns kernel.draft
language plpgsql
as $$
declare
  held kernel.draft;
begin
  insert into kernel.draft as d values (kernel.actor(), target, 0, kernel.now(), '')
  on conflict on constraint draft_pkey do update set version = d.version
  returning * into held;
  if held.version <> expected_version then
    raise 'the draft is at version %, not %: another seat saved or sent it', held.version, expected_version
      using errcode = 'KJA05', hint = 'read it with `kj draft show`, or go on without an expected version';
  end if;
  return held;
end $$;

comment on function kernel.lock_draft is 'Lock the caller''s draft in a context, making an empty one if need be.';
