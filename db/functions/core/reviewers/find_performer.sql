create or replace function kernel.find_performer(ref text)
returns integer
language plpgsql stable
as $$
declare
  performer integer := kernel.require_active(kernel.find_character(ref));
begin
  -- A model's shell acts as its performer, so casting someone lends out their name and their right to review.
  if performer = kernel.default_reviewer() or (select kind from kernel.character where id = performer) = 'human'
    or exists (select from kernel.delegated d where d.reviewer_id = performer)
    or exists (select from kernel.context c where c.reviewer_id = performer and c.state <> 'archived')
  then
    perform kernel.require_self_or_default_reviewer(performer, 'cast them as a performer');
  end if;
  return performer;
end $$;

comment on function kernel.find_performer is 'A character that the caller may cast as a context''s performer.';
