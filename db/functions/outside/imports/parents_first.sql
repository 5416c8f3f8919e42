create or replace function kernel.parents_first(blocks jsonb)
returns table (place integer, block kj.incoming_block)
language plpgsql stable
as $$
declare
  given kj.incoming_block[] := array(select g from jsonb_populate_recordset(null::kj.incoming_block, blocks) g);
begin
  return query
  with recursive listed as materialized (
    select g.ordinality::integer as n, g.key, g.parent from unnest(given) with ordinality g
  ),
  line (n, ancestor, parent) as (
    select l.n, l.n, l.parent from listed l
    union
    select line.n, l.n, l.parent from line join listed l on l.key = line.parent
  )
  select line.n, given[line.n] from line group by line.n order by max(line.ancestor), count(*), line.n;
end $$;

comment on function kernel.parents_first is
  'Incoming blocks with their places, in order, except that one which was moved above its parent waits for it.';
