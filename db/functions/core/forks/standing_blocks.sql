create or replace function kernel.standing_blocks(source bigint)
returns bigint[]
language sql stable
as $$
  select array(
    select r.block_id from kernel.revisions(source) r
    where not r.excluded and (
      r.detail ->> 'task' in ('open', 'in_progress')
        or (select kind from kernel.block where id = r.block_id) = 'instruction'
    )
  )
$$;

comment on function kernel.standing_blocks is
  'What even the thinnest successor keeps: instructions and unfinished tasks.';
