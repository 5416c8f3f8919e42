-- migrate:up

-- A late reply is kept if its player has nothing else to fall back on.
alter table kernel.booking
  drop constraint only_accepted_replies_have_notes,
  add constraint only_playable_replies_have_notes
    check (outcome is not distinct from 'late' or (notes is not null) = (outcome is not distinct from 'accepted'));
create index playable_bookings on kernel.booking (chair_id, phrase) where notes is not null;

-- migrate:down
drop index kernel.playable_bookings;
update kernel.booking set notes = null where outcome = 'late';
alter table kernel.booking
  drop constraint only_playable_replies_have_notes,
  add constraint only_accepted_replies_have_notes check ((notes is not null) = (outcome is not distinct from 'accepted'));
