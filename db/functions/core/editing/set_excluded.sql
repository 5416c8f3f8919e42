create or replace function kernel.set_excluded(context text, block bigint, excluded boolean)
returns kj.revised
language plpgsql
as $$
declare
  target bigint := kernel.lock_context(context);
begin
  if (kernel.settled_revision(target, block)).excluded <> excluded then
    perform kernel.revise_block(target, block, kernel.actor(), new_excluded => excluded);
  end if;
  return kernel.describe_revised(target, block);
end $$;

comment on function kernel.set_excluded is 'Exclude or include a block, unless it already is.';
