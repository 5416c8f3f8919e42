create or replace function kernel.key_beside(target bigint, after bigint, before bigint)
returns text
language plpgsql
as $$
declare
  high text;
begin
  if after is not null and before is not null then
    raise 'a block has one place'
      using errcode = 'KJ406', hint = 'name the block that it follows or the one it precedes';
  elsif after is not null then
    return kernel.key_after(target, after, kernel.actor());
  elsif before is not null then
    high := (kernel.find_revision(target, before)).position;
  end if;
  return kernel.mint_key(
    target, (
      select coalesce(max(r.position), '') from kernel.revisions(target) r where high is not null and r.position < high
    ),
    high, kernel.actor()
  );
end $$;

comment on function kernel.key_beside is 'A key directly after one block or before another; with neither, at the end.';
