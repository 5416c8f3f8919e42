create or replace function kernel.key_after(target bigint, neighbour bigint, editor integer)
returns text
language plpgsql
as $$
declare
  low text := '';
begin
  if neighbour is not null then
    low := (kernel.find_revision(target, neighbour)).position;
  end if;
  return kernel.mint_key(
    target, low, (select min(r.position) from kernel.revisions(target) r where r.position > low), editor
  );
end $$;

comment on function kernel.key_after is 'A key directly after a block, or before every block if it is null.';
