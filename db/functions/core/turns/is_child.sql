create or replace function kernel.is_child(child kernel.context, parent bigint, performer integer)
returns boolean
language sql stable
as $$
  with recursive above (id) as (
    select child.parent_id
    union all
    -- A child that was rotated is a fork of what it used to be.
    select c.parent_id from above join kernel.context c using (id)
    where c.state = 'archived' and c.level = child.level and c.level > 0
  )
  select child.creator_id = performer and exists (select from above where id = parent)
$$;

comment on function kernel.is_child is 'Whether a context is one that a parent''s own model made.';
