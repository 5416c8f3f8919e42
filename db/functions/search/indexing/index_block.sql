create or replace function kernel.index_block(block bigint, bodies bigint[])
returns void
language plpgsql
as $$
declare
  known bigint[] := array(select distinct p.body_id from kernel.passage p where p.block_id = block);
  body bigint;
begin
  -- The new text first, so that a passage which an edit left alone keeps its vector.
  foreach body in array bodies loop
    if body <> all (known) and kernel.reader_of(block, body) is not null and not kernel.is_search(block) then
      perform kernel.add_passages(block, body);
    end if;
  end loop;
  foreach body in array known loop
    if kernel.reader_of(block, body) is null then
      perform kernel.drop_passages(block, body);
    end if;
  end loop;
end $$;

comment on function kernel.index_block is
  'Index those of these texts of a block that some context reads, and drop its texts that none does.';
